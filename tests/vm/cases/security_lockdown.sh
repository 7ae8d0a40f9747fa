# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: debug alone
# gate: debug
#
# A signed module works under integrity lockdown, which Secure Boot brings.
# Under confidentiality lockdown it refuses, and says why.
# shellcheck source=tests/vm/helpers/safety.sh
. "$SRC/tests/vm/helpers/safety.sh"

LOCKDOWN=/sys/kernel/security/lockdown

sign() {
	local build=$KERNEL_DIR/build

	cp "$1" .
	"$build/scripts/sign-file" sha256 "$build"/certs/signing_key.{pem,x509} \
		"${1##*/}"
}

sign "$MEMALLOC_MODULE"
sign "$MODULES/named_cache.ko"
echo integrity >$LOCKDOWN
check_match "integrity lockdown is on" '\[integrity\]' "$(<$LOCKDOWN)"

error=$("$MEMALLOC" -d 1 2>&1)
check_eq "the reader cannot load an unsigned module" 2 $?
check_match "and says that it must be signed" '[Ss]ign' "$error"

export MEMALLOC_MODULE=$PWD/memalloc.ko
check_match "the reader loads a signed module, and reports" '^Outstanding: ' \
	"$("$MEMALLOC" -d 1)"
check_match "it reports on a workload's heap" '^Outstanding: ' \
	"$("$MEMALLOC" --uprobes -- /bin/true)"

load_memalloc
check "a filter can be set" eval "echo named_cache >$FILES/module"
insmod named_cache.ko name=locked
check_match "procfs reports the objects" '^alloc_count +100$' "$(<$FILES/top)"
check_match "debugfs reports them too" '^alloc_count +100$' \
	"$(<$DEBUGFS_FILES/top)"

echo confidentiality >$LOCKDOWN
states=$(cd $FILES && for name in *; do
	{ true <"$name"; } 2>/dev/null && echo "$name opens" || echo "$name is closed"
done)
check_no_match "confidentiality lockdown closes every file" ' opens$' "$states"
for command in "-d 1" "--uprobes -- true" "peak true" "io true" "kmem true" "check true"; do
	# shellcheck disable=SC2086 # several words
	check_match "memalloc $command names it as the cause" \
		'^memalloc: .*locked down for confidentiality' "$("$MEMALLOC" $command 2>&1)"
done
check_match "and so does doctor" '^Module: is loaded, but .*locked down' \
	"$("$MEMALLOC" doctor -d 1)"
unload_memalloc
new_kernel_log >/dev/null
check_fails "it keeps the module out" insmod memalloc.ko 2>/dev/null
check_match "the module says why" 'memalloc: .*lockdown' "$(new_kernel_log)"
error=$("$MEMALLOC" -d 1 2>&1)
check_eq "the reader fails" 2 $?
check_match "and says why" '[Ll]ock(down|ed down)' "$error"
