/* A job is the process that holds a run folder's lock, and everything under it. They share a socket: the holder writes
 * to it to ask for a stop, and a stage that fails writes a line with its exit status. The Make that runs
 * the stages writes its messages there too. */
#ifndef GAE_CMD_FOLDER_JOB_H
#define GAE_CMD_FOLDER_JOB_H

#include <stdbool.h>

/* Holds the number of the stages' end of that socket. */
#define JOB_FD_VARIABLE "GAE_JOB_FD"

/* -1 outside a job, where the other two are false. */
int job_socket(void);
bool job_is_asked_to_stop(void);
bool job_has_lost_its_holder(void);

#endif
