# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# gate: 6.1
#
# The service records, gives way, resumes, marks the gap, and bounds its disk.

# metric_is NAME VALUE
metric_is() {
	grep -qsx "memalloc_$1 $2" state/memalloc.prom
}

has_leak() {
	grep -qs '^memalloc_module_outstanding_bytes{module="leaky_driver"} [1-9]' \
		state/memalloc.prom
}

mkdir state
truncate -s 100M state/service-20200101T000000Z.tar.gz state/mine.tar.gz
insmod "$MODULES/leaky_driver.ko"
"$MEMALLOC" service --folder state -i 1 --sample-bytes 16K --max-disk 64M \
	-z 1000 -Z "$(slot_size kmalloc-1k)" 2>log &
service=$!
check "the metrics show the leak" wait_until has_leak
check "its oldest recording is pruned, and nothing else" \
	test ! -e state/service-20200101T000000Z.tar.gz -a -e state/mine.tar.gz
check_match "a second service is refused" 'another memalloc service' \
	"$("$MEMALLOC" service --folder state 2>&1)"
check_match "a reader that reads along is told with whom" \
	"reading along with pid $service .*sample_bytes=16384" \
	"$("$MEMALLOC" report 2>&1 >/dev/null)"

"$MEMALLOC" --allocators percpu >reader.txt &
reader=$!
check "it gives way" wait_until metric_is tracking 0
check_no_match "and publishes no one else's figures" outstanding "$(<state/memalloc.prom)"
check_eq "the reader has exact tracking" 0 "$(</proc/memalloc/sample_bytes)"
kill -TERM $reader
check "the reader ends well" wait $reader
check "it resumes" wait_until has_leak
check_eq "with its own settings" 16384 "$(</proc/memalloc/sample_bytes)"
check_eq "its open recording can be read" service \
	"$("$MEMALLOC" report state/service-*.db --format json | jq -r .recording.command)"

kill -TERM $service
check "it ends well" wait $service
check "the module is gone" test ! -e /proc/memalloc
check "the metrics say so" metric_is tracking 0
check_eq "the gap is marked" true "$(tar -xzOf state/service-*.tar.gz report.json |
	jq '.gaps | length == 1 and .[0].to_ms > .[0].from_ms')"
rmmod leaky_driver
