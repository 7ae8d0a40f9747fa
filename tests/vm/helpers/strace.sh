# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# The peak of a command by strace, to compare "memalloc peak" against.

# trace_mappings PREFIX COMMAND...: leave a file PREFIX.PID for each process.
trace_mappings() {
	strace -ff -qq -o "$1" -e trace=mmap,munmap,mremap,brk,execve "${@:2}"
}

# strace_total PREFIX: apply the rule, in kB. Threads are not merged.
strace_total() {
	awk -F '[(,] *' '
		function hex(text,    value, i) {
			for (i = 3; i <= length(text); i++)
				value = value * 16 - 1 + \
					index("0123456789abcdef", substr(text, i, 1))
			return value
		}
		FNR == 1 || /^execve.* = 0$/ { sum = low = high = 0 }
		/ = -1 / || / = \?/ { next }
		$1 == "mmap" { sum += $3 }
		$1 == "munmap" { sum -= $3 }
		$1 == "mremap" { sum += $4 - $3 }
		$1 == "brk" {
			sub(/.* = /, "")
			result = hex($0)
			if (!low || result < low)
				low = result
			if (result > high)
				high = result
		}
		sum > peak { peak = sum }
		high - low > span { span = high - low }
		END { printf "%d\n", (peak + span) / 1024 }' "$1".*
}
