/* The hashes of base/random.h in ops, on int64 values that wrap round as the unsigned ones do. */
#ifndef GAE_EXPORT_RAW_HASH_H
#define GAE_EXPORT_RAW_HASH_H

#include "export/request.h"

/* hash_text of each node's id, as the loader has it. A request with a very long id fails. */
struct port raw_hash_ids(struct raw_request *r);
/* The low 32 bits of hash_mix. */
struct port raw_hash_mix_low(struct builder *b, struct port x);

#endif
