/* The version of the programs. bin/gae reads it from here too. */
#ifndef GAE_BASE_VERSION_H
#define GAE_BASE_VERSION_H

#define GAE_VERSION "0.2.0"

#endif
