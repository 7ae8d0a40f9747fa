# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version
# append: lockdown=integrity
#
# Secure Boot locks the kernel down, and then it takes only signed modules.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

if ! kernel_has CONFIG_SECURITY_LOCKDOWN_LSM; then
	skip "an unsigned module is refused" "this kernel has no lockdown"
	exit 0
fi
mountpoint -q /sys/kernel/security ||
	mount -t securityfs none /sys/kernel/security

reader
check_refusal "an unsigned module is refused" 'is unsigned.*Secure Boot.*mokutil'
reader doctor -d 1
check_match "doctor knows without trying" \
	'^Module: cannot be loaded: .*is unsigned' "$out"
