# SPDX-License-Identifier: GPL-2.0-only
# Turn samples into medians, spreads and ratios. The first contestant of a row is ours.

$1 == "machine" { machine = $2 }

$1 == "events" { events[++nr_events] = $0 }

$1 == "time" {
	if (!($2 in row_of)) {
		row_of[$2] = ++rows
		name[rows] = $2
		target[rows] = $5
	}
	r = row_of[$2]
	if (!((r, $3) in samples))
		contestant[r, ++contestants[r]] = $3
	# Kept sorted.
	for (i = ++samples[r, $3]; i > 1 && sample[r, $3, i - 1] > $4 + 0; i--)
		sample[r, $3, i] = sample[r, $3, i - 1]
	sample[r, $3, i] = $4 + 0
}

function quantile(r, who, q) {
	return sample[r, who, 1 + int((samples[r, who] - 1) * q + 0.5)]
}

function median(r, who) {
	return quantile(r, who, 0.5)
}

# The distance between the quartiles, in percent of the median.
function spread(r, who) {
	return 100 * (quantile(r, who, 0.75) - quantile(r, who, 0.25)) / median(r, who)
}

function judge(r,    ours, i, n, goals, goal) {
	ours = median(r, contestant[r, 1])
	best[r] = contestant[r, 2]
	for (i = 3; i <= contestants[r]; i++)
		if (median(r, contestant[r, i]) < median(r, best[r]))
			best[r] = contestant[r, i]
	ratio[r] = median(r, best[r]) / ours
	n = split(target[r], goals, ",")
	least[r] = goals[1] + 0
	met[r] = ratio[r] >= least[r]
	for (i = 2; i <= n; i++) {
		split(goals[i], goal, "=")
		also[r] = also[r] sprintf("; %.1fx %s (%s)", median(r, goal[1]) / ours, goal[1], goal[2])
		met[r] = met[r] && median(r, goal[1]) / ours >= goal[2] + 0
	}
}

END {
	for (r = 1; r <= rows; r++)
		judge(r)
}
