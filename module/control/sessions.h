/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_CONTROL_SESSIONS_H
#define MEMALLOC_CONTROL_SESSIONS_H

#include <linux/list.h>

#include "control/lifecycle.h"
#include "sources/sources.h"

enum memalloc_command {
	MEMALLOC_START,
	MEMALLOC_STOP,
	MEMALLOC_RESET,
};

/* Who started the tracking. Only readers have a @pid and a @comm. */
struct memalloc_holder {
	const char *kind;
	pid_t pid;
	char comm[TASK_COMM_LEN];
	bool yields;
};

/**
 * struct memalloc_session - a program that holds the tracking, or reads along
 * @link: among the sessions that hold it or read along; control_lock guards it
 * @self: the program, and whether it gives way
 */
struct memalloc_session {
	struct list_head link;
	struct memalloc_holder self;
};

/* A copy of the state of the tracking. It holds a reference to each pointer. */
struct memalloc_status {
	enum memalloc_state state;
	struct memalloc_holder holder;
	struct memalloc_settings *settings;
	struct memalloc_ledger *ledger;
	struct memalloc_coverage coverage;
	struct memalloc_error last_error;
	struct memalloc_losses losses; /* Zero until memalloc_gaps_take(). */
};

/* All of these run in process context, and sleep. */
int memalloc_control_init(struct memalloc_settings *settings, bool start,
			  struct memalloc_error *error);
void memalloc_control_exit(void);
int memalloc_control_command(enum memalloc_command command);
int memalloc_control_set(const char *name, const char *value);
int memalloc_control_refuse(int err, const char *reason);
void memalloc_control_status(struct memalloc_status *status);
void memalloc_control_status_put(struct memalloc_status *status);
struct memalloc_settings *memalloc_control_settings(void);
size_t memalloc_control_own_cap(void);

int memalloc_session_start(struct memalloc_session *session, char *fields,
			   struct memalloc_error *error);
int memalloc_session_set(struct memalloc_session *session, char *fields,
			 struct memalloc_error *error);
int memalloc_session_command(struct memalloc_session *session,
			     enum memalloc_command command,
			     struct memalloc_error *error);
void memalloc_session_leave(struct memalloc_session *session);
const char *memalloc_session_role(struct memalloc_session *session,
				  u32 *generation);

#endif /* MEMALLOC_CONTROL_SESSIONS_H */
