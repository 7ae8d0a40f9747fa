# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# limit: 400
#
# --package with leaks, check and kmem; --addresses; diff; and live reports.

LEAK='.stacks[] | select(.module == "leaky_driver")'

insmod "$MODULES/leaky_driver.ko"
"$MEMALLOC" leaks -d 4 --package -o leaks >leaks.txt
check_eq "leaks finds the leak" 1 $?
check_eq "its verdict travels" growing \
	"$("$MEMALLOC" report leaks.tar.gz --format json | jq -r "$LEAK.trend.verdict")"
check_eq "and reaches the page" growing "$(tar -xzOf leaks.tar.gz report.json |
	jq -r '[.stacks[] | select(.module == "leaky_driver").verdict] | first')"
summary=$(head -n 1 leaks.txt)
check "so does its summary" \
	grep -qF "${summary:-no summary}" <("$MEMALLOC" report leaks.tar.gz)
check_eq "diff names the driver" leaky_driver "$("$MEMALLOC" diff leaks.tar.gz \
	--by module --format json | jq -r '.rows[0].name')"

"$MEMALLOC" --package --addresses -o shown -d 1 >/dev/null
check_match "--addresses keeps them" '^    0xffff.* leaky_submit' \
	"$("$MEMALLOC" report shown.tar.gz --module leaky_driver)"
check_eq "defaults are no filters" '{}' \
	"$("$MEMALLOC" report shown.tar.gz --format json | jq -c .recording.filters)"
identity=$("$MEMALLOC" report leaks.tar.gz --format json | jq "$LEAK.identity")
check_eq "a stack has one identity in both runs" "${identity:-none}" \
	"$("$MEMALLOC" report shown.tar.gz --format json | jq "$LEAK.identity")"

check_match "a live report can track by itself" ';leaky_poll;leaky_submit.* [0-9]+$' \
	"$("$MEMALLOC" report -d 1 --format folded)"
echo @MEMALLOC_DATA@ >template
check_eq "a live page has a history" true "$(MEMALLOC_WEB_TEMPLATE=template \
	"$MEMALLOC" report -d 3 --format html | jq '.intervals | length > 1')"
rmmod leaky_driver

mkdir folder
"$MEMALLOC" check --package -o folder -- true >check.txt
check_eq "recording raises no false alarm in check" 0 $?
check_eq "a folder gets the default name" check \
	"$("$MEMALLOC" report folder/memalloc-*.tar.gz --format json | jq -r .recording.command)"
check_eq "it holds check's report" "$(<check.txt)" \
	"$(tar -xzOf folder/memalloc-*.tar.gz report.txt)"

"$MEMALLOC" kmem --package -o kmem -- true >kmem.txt
check_eq "kmem makes a package" 0 $?
check_match "report points to kmem -i" 'kmem -i' "$("$MEMALLOC" report kmem.tar.gz 2>&1)"
check_eq "kmem reads its package back" "$(<kmem.txt)" "$("$MEMALLOC" kmem -i kmem.tar.gz)"
