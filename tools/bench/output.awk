# SPDX-License-Identifier: GPL-2.0-only
# The table, the JSON and the chart, from what summary.awk has worked out.

function figure(r, who) {
	return sprintf("%9d %3.0f%%", median(r, who), spread(r, who))
}

function print_table(    r, f, i, first) {
	printf "\n%s\nns for each task: median, and distance between the quartiles\n\n", machine
	printf "%-32s %-17s %14s %6s %7s  %s\n", "", "wqpool", "", "ratio", "unbound", "best peer"
	for (i = 1; i <= lines; i++) {
		r = line_row[i]
		first = r != line_row[i - 1]
		printf "%-32s %-17s %s %6.2f %7s%s\n", (first ? name[r] : ""), line_who[i],
		       figure(r, line_who[i]), ratio[i], to_unbound[i],
		       (first ? sprintf(" %s %s", figure(r, best[r]), best[r]) : "")
	}
	if (nr_events)
		printf "\n%-34s %-15s %9s %9s\n", "for each 1,000 tasks", "", "wake-ups", "switches"
	for (i = 1; i <= nr_events; i++) {
		split(events[i], f, "\t")
		printf "%-34s %-15s %9d %9d\n", f[2], f[3], f[4], f[5]
	}
}

function quoted(text) {
	gsub(/["\\]/, "\\\\&", text)
	return "\"" text "\""
}

function write_json(file,    r, i, who, f) {
	printf "{\"machine\": %s,\n \"rows\": [", quoted(machine) >file
	for (r = 1; r <= rows; r++) {
		printf "%s\n  {\"name\": %s, \"best_peer\": %s, \"ns\": {", (r > 1 ? "," : ""),
		       quoted(name[r]), quoted(best[r]) >file
		for (i = 1; i <= contestants[r]; i++) {
			who = contestant[r, i]
			printf "%s\n   %s: {\"median\": %d, \"min\": %d, \"max\": %d, \"samples\": %d}",
			       (i > 1 ? "," : ""), quoted(who), median(r, who), quantile(r, who, 0),
			       quantile(r, who, 1), samples[r, who] >file
		}
		printf "}}" >file
	}
	printf "],\n \"events_per_1000_tasks\": [" >file
	for (i = 1; i <= nr_events; i++) {
		split(events[i], f, "\t")
		printf "%s\n  {\"name\": %s, \"contestant\": %s, \"wakeups\": %d, \"switches\": %d}",
		       (i > 1 ? "," : ""), quoted(f[2]), quoted(f[3]), f[4], f[5] >file
	}
	print "]}" >file
}

# On a log scale from 1/8 to 16, so that twice and half as fast look alike.
function chart_x(value) {
	value = value < 0.125 ? 0.125 : value > 16 ? 16 : value
	return 500 + 60 * log(value) / log(2)
}

function chart_text(file, x, y, anchor, text) {
	gsub(/&/, "\\&amp;", text)
	gsub(/</, "\\&lt;", text)
	printf "<text x='%d' y='%d' text-anchor='%s'>%s</text>\n", x, y, anchor, text >file
}

function write_chart(file,    i, r, x, y, even, tick, bottom) {
	bottom = 66 + 16 * lines
	even = chart_x(1)
	printf "<svg xmlns='http://www.w3.org/2000/svg' width='920' height='%d' %s>\n", bottom + 10,
	       "font-family='sans-serif' font-size='12'" >file
	print "<rect width='100%' height='100%' fill='white'/>" >file
	chart_text(file, 10, 18, "start",
		   "Speed against the best peer. Orange is slower.")
	chart_text(file, 10, 35, "start", machine)
	for (tick = 0.25; tick <= 8; tick *= 2) {
		chart_text(file, chart_x(tick), 58, "middle", tick "x")
		printf "<path d='M%d 62V%d' stroke='#ddd'/>\n", chart_x(tick), bottom >file
	}
	for (i = 1; i <= lines; i++) {
		r = line_row[i]
		x = chart_x(ratio[i])
		y = 50 + 16 * i
		if (r != line_row[i - 1])
			chart_text(file, 10, y + 11, "start", name[r])
		chart_text(file, 310, y + 11, "end", line_who[i])
		printf "<path d='M%.1f %dH%.1f' stroke-width='12' stroke='%s'/>\n", even, y + 7, x,
		       (ratio[i] >= 1 ? "#2b7bba" : "#e08a2c") >file
		chart_text(file, 750, y + 11, "start", sprintf("%.2fx %s", ratio[i], best[r]))
	}
	print "</svg>" >file
}

END {
	print_table()
	write_json(ENVIRON["BASE"] ".json")
	write_chart(ENVIRON["BASE"] ".svg")
}
