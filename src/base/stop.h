/* Polite stops: SIGINT, SIGTERM and SIGUSR1 ask a long loop to finish its step. */
#ifndef GAE_BASE_STOP_H
#define GAE_BASE_STOP_H

#include <stdbool.h>

void stop_catch_signals(void);
bool stop_requested(void);

#endif
