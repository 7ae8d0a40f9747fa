# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: page-size
# gate: 6.1
# Sampled totals are estimates, say so, and lie within their stated error.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

insmod "$MODULES/situations.ko"
slot=$(slot_size situations)
truth=$((200000 * slot))

# One CPU and one cache, so that the seed fixes every draw.
taskset -pc 0 $BASHPID >/dev/null
load_memalloc top=0 sample_bytes=16K sample_seed=7 cache=situations
situation burst 200000
estimate=$(status_of outstanding_bytes)
error=$(status_of sampling_error_bytes)
check "the estimate is within three standard errors" \
	test "$(((estimate - truth) ** 2))" -le "$((9 * error * error))"
check "the error is a few percent" test "$error" -gt $((truth / 100)) -a "$error" -lt $((truth / 20))
check_eq "counts scale as bytes do" "$estimate $((estimate / slot))" "$(held slab run_burst)"
check_match "each stack gives its error" "^sampling_error +${error}B$" "$(<$FILES/top)"
check_match "top says that it estimates" '^Sampled: these figures are estimates' "$(<$FILES/top)"
situation free
check_eq "frees cancel their samples" 0 "$(status_of outstanding_bytes)"

put control reset
situation burst 200000
check_eq "the same seed gives the same estimate" "$estimate" "$(status_of outstanding_bytes)"
situation free

# Without that filter the probes draw, among the rest of the kernel's draws.
put cache ''
situation burst 200000
read -r estimate _ < <(held slab run_burst)
check "an unseeded estimate is within six" test "$(((estimate - truth) ** 2))" -le "$((36 * error * error))"
situation free

if kernel_has CONFIG_KRETPROBES; then
	situation bulk 200000
	read -r estimate _ < <(held slab run_bulk)
	check "and so is that of bulk calls" test "$(((estimate - truth) ** 2))" -le "$((36 * error * error))"
	situation free
fi

put sample_bytes 1024
situation pages 50
check_eq "what is larger than the mean is exact" "$((50 * PAGE)) 50" "$(held page run_pages)"
