# SPDX-License-Identifier: GPL-2.0-only
# Turn samples into medians, spreads and ratios. Each contestant of ours gets a line.

$1 == "machine" { machine = $2 }

$1 == "events" { events[++nr_events] = $0 }

$1 == "time" {
	if (!($2 in row_of)) {
		row_of[$2] = ++rows
		name[rows] = $2
	}
	r = row_of[$2]
	if (!((r, $3) in samples))
		contestant[r, ++contestants[r]] = $3
	side[r, $3] = $5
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

function judge(r,    i, who) {
	for (i = 1; i <= contestants[r]; i++) {
		who = contestant[r, i]
		if (side[r, who] == "peer" && (!best[r] || median(r, who) < median(r, best[r])))
			best[r] = who
	}
	for (i = 1; i <= contestants[r] && side[r, contestant[r, i]] == "ours"; i++) {
		who = contestant[r, i]
		line_row[++lines] = r
		line_who[lines] = who
		ratio[lines] = median(r, best[r]) / median(r, who)
		if ((r, "unbound") in samples)
			to_unbound[lines] = sprintf("%.2f", median(r, "unbound") / median(r, who))
	}
}

END {
	for (r = 1; r <= rows; r++)
		judge(r)
}
