# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Installs, upgrades and removes the packages under systemd. The case gives
# install_reader_and_module DIR, reinstall PACKAGE and remove_both.

unset MEMALLOC_MODULE
OLD_VERSION=$(modinfo -F version "$OLD_BUILD/memalloc.ko")
NEW_VERSION=$(modinfo -F version "$BUILD/memalloc.ko")

# step NAME COMMAND...
step() {
	progress "$1"
	if "${@:2}" >log 2>&1; then
		pass "$1"
	else
		fail "$1" "$(tail -n 40 log)"
	fi
	cat log >>"$OUT/$CASE.log"
}

# DKMS is real, but an emulated compiler would take an hour, so it "builds" by
# copying. Nor need depmod read the kernel's own modules.
install_dkms() {
	rm -f /lib/modules/*/{kernel,modules.*} /var/lib/man-db/auto-update
	dpkg -i "$DKMS_PACKAGES"/*.deb || return
	ln -s "$OLD_BUILD" "/run/build-$OLD_VERSION"
	ln -s "$BUILD" "/run/build-$NEW_VERSION"
	cat >/etc/dkms/memalloc.conf <<-'END'
		MAKE[0]="cp /run/build-$PACKAGE_VERSION/memalloc.ko ."
		CLEAN=true
	END
	echo sign_file=/nonexistent >>/etc/dkms/framework.conf
}

unit() {
	systemctl show --value --property "$1" memalloc
}

# Prints the unit's state, whether it is enabled, and the module that is loaded.
state() {
	echo "$(unit ActiveState) $(unit UnitFileState)" \
		"$(cat /sys/module/memalloc/version 2>/dev/null || echo unloaded)"
}

service_is_tracking() {
	grep -qsE "^holder:.*\b$(unit MainPID)\b" /proc/memalloc/status &&
		grep -q '^state: *tracking' /proc/memalloc/status
}

# Prints how often the service has started, and how often it has failed.
history_of_unit() {
	journalctl --sync
	journalctl --output cat --unit memalloc | tee "$OUT/$CASE.journal" |
		awk '/^Started / { starts++ } /Failed with result/ { failures++ }
			END { print starts + 0, failures + 0 }'
}

# check_runs WHEN VERSION STARTS
check_runs() {
	check "$1, the service is tracking" wait_until service_is_tracking
	check_eq "with the right module" "active enabled $2" "$(state)"
	check_eq "and the installed reader" /usr/sbin/memalloc \
		"$(readlink "/proc/$(unit MainPID)/exe")"
	check_eq "after $3 starts and no failure" "$3 0" "$(history_of_unit)"
	check_eq "systemd has read the unit" no "$(unit NeedDaemonReload)"
}

check_eq "systemd is process 1" systemd "$(</proc/1/comm)"
check "the version has risen since the release" \
	dpkg --compare-versions "$OLD_VERSION" lt "$NEW_VERSION" || exit 0
step "DKMS installs" install_dkms

step "the release installs" install_reader_and_module "$OLD_PACKAGES"
systemctl --quiet enable --now memalloc
check_runs "once enabled" "$OLD_VERSION" 1

step "it upgrades" install_reader_and_module "$NEW_PACKAGES"
check_runs "after the upgrade" "$NEW_VERSION" 2
check_eq "DKMS has only the new module" \
	"memalloc/$NEW_VERSION, $(uname -r), x86_64: installed" "$(dkms status)"

step "the module alone upgrades" reinstall memalloc-dkms
check_runs "after that" "$NEW_VERSION" 3
step "the reader alone upgrades" reinstall memalloc
check_runs "after that too" "$NEW_VERSION" 4

systemctl stop memalloc
step "it upgrades while stopped" reinstall memalloc
check_eq "and stays stopped" "inactive enabled unloaded" "$(state)"

systemctl start memalloc
check_runs "once started" "$NEW_VERSION" 5
step "it is removed" remove_both
check_eq "that stops it, and unloads the module" "inactive  unloaded" "$(state)"
check_eq "without a failure" "5 0" "$(history_of_unit)"
check_eq "systemd has forgotten the unit" not-found "$(unit LoadState)"
check_no_match "no link or module is left" memalloc \
	"$(find /etc/systemd /lib/modules/ /var/lib/dkms)"
check_eq "every recording is packed, and kept" "5 tar.gz" \
	"$(find /var/lib/memalloc -name 'service-*' -printf '%f\n' |
		cut -d . -f 2- | sort | uniq -c | xargs)"

step "it installs afresh" install_reader_and_module "$NEW_PACKAGES"
check_eq "that starts nothing" "inactive disabled unloaded" "$(state)"
systemctl --quiet enable --now memalloc
check_runs "once enabled again" "$NEW_VERSION" 6

# The files of "make install PREFIX=/usr" are those of the package.
step "make uninstall runs" make -C "$SRC" uninstall PREFIX=/usr
check_eq "that stops it too" "inactive  unloaded" "$(state)"
check_no_match "and leaves no link" memalloc "$(find /etc/systemd)"
systemctl stop memalloc 2>/dev/null
