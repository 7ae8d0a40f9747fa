// SPDX-License-Identifier: GPL-2.0
/* Decides who holds the tracking, and who may change it. */
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "base/text.h"
#include "control/sessions.h"

/* Guards everything below, the sources, and writes to the tracker. */
static DEFINE_MUTEX(control_lock);
static struct memalloc_lifecycle lifecycle;
static struct memalloc_error last_error;

/*
 * The sessions that take part. If @own_settings is set, they hold the tracking.
 * Otherwise a person started it, and they only read along.
 */
static LIST_HEAD(sessions);

/* While sessions hold the tracking, the settings to go back to. */
static struct memalloc_settings *own_settings;

/* For tracking that no session holds, what started it: "load" or "control". */
static const char *starter;

static void end_tracking(void)
{
	struct memalloc_error unused;

	lockdep_assert_held(&control_lock);
	memalloc_lifecycle_end(&lifecycle);
	while (!list_empty(&sessions))
		list_del_init(sessions.next);
	if (own_settings)
		memalloc_lifecycle_apply(&lifecycle, own_settings, &unused);
	memalloc_settings_put(own_settings);
	own_settings = NULL;
}

/* Returns the holder to name in reports, preferring a session that does not yield. */
static struct memalloc_holder holder(void)
{
	const struct memalloc_session *session, *chosen = NULL;

	if (lifecycle.state == MEMALLOC_IDLE)
		return (struct memalloc_holder){ .kind = "none" };
	if (!own_settings)
		return (struct memalloc_holder){ .kind = starter };
	list_for_each_entry(session, &sessions, link) {
		if (!chosen || (chosen->self.yields && !session->self.yields))
			chosen = session;
	}
	return chosen->self;
}

static int run(enum memalloc_command command, struct memalloc_error *error)
{
	int err = 0;

	if (command == MEMALLOC_START)
		err = memalloc_lifecycle_start(&lifecycle, error);
	else if (command == MEMALLOC_STOP)
		memalloc_lifecycle_stop(&lifecycle);
	else
		err = memalloc_lifecycle_reset(&lifecycle, error);
	if (lifecycle.state == MEMALLOC_IDLE)
		end_tracking();
	return err;
}

/**
 * memalloc_control_init() - take the first settings, and perhaps start
 * @settings: sealed
 * @start: whether to start tracking
 * @error: set on failure
 *
 * Context: Process. Sleeps.
 * Return: 0 or -ENOMEM. Either way, memalloc_control_exit() undoes it.
 */
int memalloc_control_init(struct memalloc_settings *settings, bool start,
			  struct memalloc_error *error)
{
	int err;

	mutex_lock(&control_lock);
	starter = "load";
	err = memalloc_lifecycle_apply(&lifecycle, settings, error);
	if (!err && start)
		err = run(MEMALLOC_START, error);
	mutex_unlock(&control_lock);
	return err;
}

void memalloc_control_exit(void)
{
	mutex_lock(&control_lock);
	end_tracking();
	memalloc_settings_put(lifecycle.settings);
	lifecycle.settings = NULL;
	mutex_unlock(&control_lock);
}

/* Tracking that a person starts outlives any reader that held it. */
static void take_over(void)
{
	if (holder().yields)
		end_tracking();
	if (lifecycle.state == MEMALLOC_IDLE || own_settings)
		starter = "control";
	memalloc_settings_put(own_settings);
	own_settings = NULL;
}

/**
 * memalloc_control_command() - run a command from the control file
 * @command: what to do; it applies whoever holds the tracking
 *
 * Context: Process. Sleeps.
 * Return: 0 or -ENOMEM.
 */
int memalloc_control_command(enum memalloc_command command)
{
	int err;

	mutex_lock(&control_lock);
	if (command == MEMALLOC_START)
		take_over();
	err = run(command, &last_error);
	mutex_unlock(&control_lock);
	return err;
}

/* Seals and applies @settings unless @err is set. Always drops the reference. */
static int commit(struct memalloc_settings *settings, int err,
		  struct memalloc_error *error)
{
	if (!err)
		err = memalloc_settings_seal(settings, error);
	if (!err)
		err = memalloc_lifecycle_apply(&lifecycle, settings, error);
	memalloc_settings_put(settings);
	return err;
}

static int refuse_for_memory(struct memalloc_error *error)
{
	return memalloc_fail(error, -ENOMEM, "out of memory");
}

/**
 * memalloc_control_set() - change one setting, whoever holds the tracking
 * @name: the setting
 * @value: its new value
 *
 * Context: Process. Sleeps.
 * Return: 0; or a negative errno, with nothing changed.
 */
int memalloc_control_set(const char *name, const char *value)
{
	struct memalloc_settings *settings;
	int err;

	mutex_lock(&control_lock);
	settings = memalloc_settings_copy(lifecycle.settings);
	if (settings)
		err = memalloc_settings_change(settings, name, value,
					       &last_error);
	else
		err = refuse_for_memory(&last_error);
	err = commit(settings, err, &last_error);
	mutex_unlock(&control_lock);
	return err;
}

/* Context: Process. Notes why a write was refused, and returns @err. */
int memalloc_control_refuse(int err, const char *reason)
{
	mutex_lock(&control_lock);
	memalloc_fail(&last_error, err, "%s", reason);
	mutex_unlock(&control_lock);
	return err;
}

/**
 * memalloc_control_status() - copy the state of the tracking
 * @status: zeroed; to be given to memalloc_control_status_put()
 *
 * Context: Process. May sleep.
 */
void memalloc_control_status(struct memalloc_status *status)
{
	mutex_lock(&control_lock);
	status->state = lifecycle.state;
	status->holder = holder();
	status->settings = memalloc_settings_get(lifecycle.settings);
	status->ledger = memalloc_ledger_get(lifecycle.ledger);
	status->coverage = *memalloc_sources_coverage();
	status->last_error = last_error;
	mutex_unlock(&control_lock);
}

void memalloc_control_status_put(struct memalloc_status *status)
{
	memalloc_ledger_put(status->ledger);
	memalloc_settings_put(status->settings);
}

/* Context: Process. Returns a reference to the settings in effect. */
struct memalloc_settings *memalloc_control_settings(void)
{
	struct memalloc_settings *settings;

	mutex_lock(&control_lock);
	settings = memalloc_settings_get(lifecycle.settings);
	mutex_unlock(&control_lock);
	return settings;
}

/*
 * Context: Process. Returns max_memory_mb in bytes, ignoring any value that a
 * session has set.
 */
size_t memalloc_control_own_cap(void)
{
	size_t megabytes;

	mutex_lock(&control_lock);
	megabytes = (own_settings ?: lifecycle.settings)->max_memory_mb;
	mutex_unlock(&control_lock);
	return megabytes << 20;
}

/* Sets a bit in @given for each setting named. @yields may be NULL. */
static int read_fields(struct memalloc_settings *settings, char *fields,
		       unsigned long *given, bool *yields,
		       struct memalloc_error *error)
{
	char *key, *value;
	int found, err;

	if (!settings)
		return refuse_for_memory(error);
	while ((found = memalloc_text_next_field(&fields, &key, &value)) > 0) {
		if (yields && !strcmp(key, "yield") &&
		    !kstrtobool(value, yields))
			continue;
		err = memalloc_settings_change(settings, key, value, error);
		if (err)
			return err;
		*given |= BIT(memalloc_settings_find(key) -
			      memalloc_setting_table);
	}
	if (found)
		return memalloc_fail(error, found, "'%.40s' is not key=value",
				     key);
	return 0;
}

static int refuse_busy(struct memalloc_error *error, const char *detail)
{
	struct memalloc_holder who = holder();

	if (who.pid)
		return memalloc_fail(error, -EBUSY,
				     "tracking is held by %s (pid %d)%s",
				     who.comm, who.pid, detail);
	return memalloc_fail(error, -EBUSY, "tracking was started by %s%s",
			     who.kind, detail);
}

static int check_agreement(const struct memalloc_settings *wanted,
			   unsigned long given, struct memalloc_error *error)
{
	static char ours[MEMALLOC_VALUE_MAX], theirs[MEMALLOC_VALUE_MAX];
	const struct memalloc_setting *setting;
	unsigned int i;

	lockdep_assert_held(&control_lock);
	BUILD_BUG_ON(MEMALLOC_SETTING_COUNT > BITS_PER_LONG);
	for_each_set_bit(i, &given, MEMALLOC_SETTING_COUNT) {
		setting = &memalloc_setting_table[i];
		setting->format(setting, wanted, ours);
		setting->format(setting, lifecycle.settings, theirs);
		if (setting->report_only || !strcmp(ours, theirs))
			continue;
		snprintf(ours, sizeof(ours), ", with %s=%.100s", setting->name,
			 theirs);
		return refuse_busy(error, ours);
	}
	return 0;
}

static int start_for_sessions(struct memalloc_settings *settings,
			      struct memalloc_error *error)
{
	int err = memalloc_settings_seal(settings, error);

	if (err)
		return err;
	end_tracking();
	own_settings = memalloc_settings_get(lifecycle.settings);
	memalloc_lifecycle_apply(&lifecycle, settings, error);
	return run(MEMALLOC_START, error);
}

static int start_or_join(struct memalloc_session *session, char *fields,
			 struct memalloc_error *error)
{
	struct memalloc_holder self = { .kind = "reader" };
	struct memalloc_settings *settings;
	unsigned long given = 0;
	int err;

	if (!list_empty(&session->link))
		return memalloc_fail(error, -EALREADY,
				     "this session has started already");
	settings =
		memalloc_settings_defaults(own_settings ?: lifecycle.settings);
	err = read_fields(settings, fields, &given, &self.yields, error);
	if (!err && lifecycle.state != MEMALLOC_IDLE)
		err = check_agreement(settings, given, error);
	if ((!err && lifecycle.state == MEMALLOC_IDLE) ||
	    (err == -EBUSY && holder().yields && !self.yields))
		err = start_for_sessions(settings, error);
	memalloc_settings_put(settings);
	if (err)
		return err;

	self.pid = task_tgid_nr(current);
	get_task_comm(self.comm, current->group_leader);
	session->self = self;
	list_add_tail(&session->link, &sessions);
	return 0;
}

/**
 * memalloc_session_start() - start tracking, or join what is under way
 * @session: the program
 * @fields: the settings that it needs, as tagged text; changed
 * @error: set on failure
 *
 * Context: Process. Sleeps.
 * Return: 0; -EBUSY if others hold other settings; or another negative errno.
 */
int memalloc_session_start(struct memalloc_session *session, char *fields,
			   struct memalloc_error *error)
{
	int err;

	mutex_lock(&control_lock);
	err = start_or_join(session, fields, error);
	mutex_unlock(&control_lock);
	return err;
}

static int check_sole_holder(const struct memalloc_session *session,
			     struct memalloc_error *error)
{
	if (lifecycle.state == MEMALLOC_IDLE)
		return memalloc_fail(error, -EBUSY, "nothing is being tracked");
	if (!own_settings || list_empty(&session->link) ||
	    !list_is_singular(&sessions))
		return refuse_busy(error, ", and is shared");
	return 0;
}

/* Context: Process. As memalloc_control_set(), for the sole holder. */
int memalloc_session_set(struct memalloc_session *session, char *fields,
			 struct memalloc_error *error)
{
	struct memalloc_settings *settings;
	unsigned long given = 0;
	int err;

	mutex_lock(&control_lock);
	err = check_sole_holder(session, error);
	if (!err) {
		settings = memalloc_settings_copy(lifecycle.settings);
		err = read_fields(settings, fields, &given, NULL, error);
		err = commit(settings, err, error);
	}
	mutex_unlock(&control_lock);
	return err;
}

/* Context: Process. As memalloc_control_command(), for the sole holder. */
int memalloc_session_command(struct memalloc_session *session,
			     enum memalloc_command command,
			     struct memalloc_error *error)
{
	int err;

	mutex_lock(&control_lock);
	err = check_sole_holder(session, error) ?: run(command, error);
	mutex_unlock(&control_lock);
	return err;
}

/* Context: Process. The last holder to leave ends the tracking. */
void memalloc_session_leave(struct memalloc_session *session)
{
	mutex_lock(&control_lock);
	list_del_init(&session->link);
	if (own_settings && list_empty(&sessions))
		end_tracking();
	mutex_unlock(&control_lock);
}

/* Context: Process. Also gives the ledger's generation, or zero if idle. */
const char *memalloc_session_role(struct memalloc_session *session,
				  u32 *generation)
{
	const char *role = "none";

	mutex_lock(&control_lock);
	if (!list_empty(&session->link))
		role = own_settings ? "holder" : "guest";
	*generation = lifecycle.ledger ? lifecycle.ledger->generation : 0;
	mutex_unlock(&control_lock);
	return role;
}
