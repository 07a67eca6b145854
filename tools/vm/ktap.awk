# SPDX-License-Identifier: GPL-2.0-only
# Print "PASSED FAILED SKIPPED [PROBLEM]" for the output of one suite.
# indent: what precedes the result of a case. status: the suite's exit status.
# plain: the cases that a clean exit is worth, if the suite need not speak KTAP.

$0 ~ "^" indent "1\\.\\.[0-9]+" {
	planned += substr($1, 4)
	has_plan = 1
}

$0 ~ "^" indent "ok [0-9]+" {
	if (/# SKIP/)
		skipped++
	else
		passed++
}

$0 ~ "^" indent "not ok [0-9]+" { failed++ }
/^ *not ok [0-9]+/ { failed_at_any_depth = 1 }
/^1\.\.0 # SKIP/ { skipped_whole = 1 }
/Bail out!/ { problem = "bailed out" }

END {
	cases = passed + failed + skipped
	if (status == 4 && (skipped || skipped_whole))
		status = 0

	if (problem)
		;
	else if (status && !failed)
		problem = "exit status " status
	else if (failed_at_any_depth && !failed)
		problem = "a failure outside its cases"
	else if (!cases && skipped_whole)
		skipped = 1
	else if (!cases && !has_plan && plain != "")
		passed = plain
	else if (!cases)
		problem = "no test case ran"
	else if (cases != planned)
		problem = cases " results, but " planned + 0 " planned"

	print passed + 0, failed + (problem != ""), skipped + 0, problem
}
