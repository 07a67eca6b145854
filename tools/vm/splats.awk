# SPDX-License-Identifier: GPL-2.0-only
# Read one suite's kernel log. Print each splat that was not announced and each announced one
# that did not come, and fail if there is any. An announcement may match any line of its splat.

function end_splat(i, j)
{
	if (!lines)
		return
	for (i = 1; i <= announced_before; i++)
		for (j = 1; j <= lines; j++)
			if (i in expected && splat[j] ~ expected[i]) {
				delete expected[i]
				lines = 0
			}
	if (lines)
		complain("Unexpected splat:")
	for (j = 1; j <= lines && j <= 60 && complaints <= 3; j++)
		print "  " splat[j]
	lines = 0
}

function begin_splat()
{
	end_splat()
	announced_before = announced
	in_splat = 1
}

function complain(text)
{
	if (++complaints <= 10)
		print text
}

{ sub(/^\[ *[0-9.]+\] /, "") }

/wqpool-test: / {
	end_splat()
	in_splat = after_cut = 0
	if (sub(/.*wqpool-test: expect splat: /, ""))
		expected[++announced] = $0
	next
}

# The rest of the kernel has races of its own.
/^BUG: KCSAN: / && !/wqpool/ {
	end_splat()
	in_splat = 0
	next
}

/^-+\[ cut here \]/ {
	begin_splat()
	after_cut = 1
}

# A fault may announce itself before its oops.
/^(Oops|Internal error|general protection fault|invalid opcode|divide error).*\[#[0-9]+\]/ {
	if (faults)
		faults--
	else
		begin_splat()
}

/^(watchdog: |\[ )?(BUG|WARNING|UBSAN)[: ]|^kernel BUG at|^Unable to handle kernel|^Kernel panic/ ||
/^(rcu: )?INFO: (task |rcu_|trying to register|possible )/ {
	if (!after_cut)
		begin_splat()
	after_cut = 0
	if (/^BUG: (kernel NULL|unable to handle)|^kernel BUG at|^Unable to handle kernel/)
		faults++
}

in_splat && !/^Modules linked in/ { splat[++lines] = $0 }

/^---\[ end trace/ {
	end_splat()
	in_splat = after_cut = 0
}

END {
	end_splat()
	for (i in expected)
		complain("Expected splat did not come: " expected[i])
	exit complaints > 0
}
