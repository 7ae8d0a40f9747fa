# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# gate: 6.1
# depends: version
#
# The reader keeps within its cgroup, and names the OOM kills in any other.
# shellcheck source=tests/vm/helpers/shortage.sh
. "$SRC/tests/vm/helpers/shortage.sh"

CGROUPS=/sys/fs/cgroup
OBJECTS=600000

echo +memory >$CGROUPS/cgroup.subtree_control
mkdir -p $CGROUPS/box/inner $CGROUPS/doomed
echo $((16 * MIB)) >$CGROUPS/doomed/memory.max
cp "$PROGRAMS/occupy" .

# boxed LIMIT ARGUMENT...: as reader does, below a cgroup with that limit.
boxed() {
	echo "$1" >$CGROUPS/box/memory.max
	echo $$ >$CGROUPS/box/inner/cgroup.procs
	reader "${@:2}"
	echo $$ >$CGROUPS/cgroup.procs
}

kills=$(oom_kills)
boxed $((24 * MIB)) census --cache kmalloc-64
check_refusal "a census that does not fit in the cgroup is refused" 'only .* can be spared'
boxed $((12 * MIB)) census
check_status "the plain census works in less" 0

insmod "$MODULES/ring.ko" length=$OBJECTS
boxed $((80 * MIB)) leaks --scan --settle 0 --kernel -- \
	sh -c "echo $OBJECTS >/sys/module/ring/parameters/replace"
check_match "a scan that does not fit is left out, and the watch is reported" \
	'^Blind spot: scan: it was left out: [0-9]+ objects would take' "$out"
check_no_match "without a claim that nothing is lost" '^(Clean|lost_count)' "$out"
check "or status 0" test "$status" = 1 -o "$status" = 3
advice=$(advised_by scan)
eval "boxed $((80 * MIB)) ${advice#"$MEMALLOC"}"
check_match "the advised command scans" '^Scanned for [0-9]+ objects' "$out"
check_eq "nothing was killed" "$kills" "$(oom_kills)"

expect_log 'Killed process [0-9]+ \(occupy\)|Call [Tt]race:'
cat >doom <<END
echo \$\$ >>victims
echo \$\$ >$CGROUPS/doomed/cgroup.procs
exec ./occupy 0
END
victims() {
	sed "s/.*/pid & (occupy) at its cgroup's limit/" victims | paste -sd , | sed 's/,/, /g'
}

reader check --repeat 3 --warm-up 0 --settle 0 -- sh -c 'sh doom; true'
check_eq "check names each OOM kill" \
	"Blind spot: oom_kill: the OOM killer ended 3 processes during the watch: $(victims)" \
	"$(grep '^Blind spot' <<<"$out")"
check "and does not give 0" test "$status" = 1 -o "$status" = 3
for command in "leaks --kernel --settle 0" --kernel kmem io "check --heap"; do
	rm victims
	# shellcheck disable=SC2086 # several words
	reader $command -- sh -c 'sh doom; true'
	check "$command names the kill" grep -qF \
		"the OOM killer ended 1 process during the watch: $(victims)" <<<"$out$err"
	check "and does not give 0" test "$status" = 1 -o "$status" = 3
done
reader peak -- sh -c 'sh doom; true'
check_match "peak warns, and passes on its command's status" '^0 .*OOM killer ended 1' \
	"$status ${err//$'\n'/ }"
rmdir $CGROUPS/box/inner $CGROUPS/{box,doomed}

# shellcheck disable=SC2016 # the workload's shell expands these
check_eq "the reader is the first victim, and its workload keeps what it was given" \
	"1000 -7 unlimited" "$(choom -n -7 -- "$MEMALLOC" peak -- \
		sh -c 'cat /proc/$PPID/oom_score_adj /proc/$$/oom_score_adj; ulimit -d' 2>/dev/null | xargs)"

"$MEMALLOC" leaks --scan -d 60 >/dev/null &
wait_until test -e $FILES
check_no_match "all that a scan can write to is locked against swap" unlocked \
	"$(awk '/^VmFlags.* wr / { print / lo / ? "locked" : "unlocked" }' /proc/$!/smaps)"
kill -KILL $!
wait 2>/dev/null
wait_until rmmod memalloc

echo 'ro kvm-arm.mode=protected quiet' >cmdline
mount --bind cmdline /proc/cmdline
reader census --pages
check_refusal "a census is refused under protected KVM" 'protected KVM'
reader leaks --scan
check_refusal "and so is a scan" 'protected KVM'
umount /proc/cmdline
