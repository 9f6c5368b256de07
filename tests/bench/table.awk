# SPDX-License-Identifier: GPL-2.0-only
# Formats the results of tests/bench/run, lines of "CLOCK:NAME VALUE", as Markdown tables. The clock
# `count` advances 1 ns per instruction. A negative cost means that the measured command failed.
# The variable `rows` lists the rows to print.

BEGIN { INFINITE = 1e300 }

{
	results[$1] = $2
	names[++name_count] = $1
}

function get_result(name)
{
	if (name in results)
		return results[name] + 0
	has_missing_result = 1
	return 1
}

function get_counted(name) { return get_result("count:" name) }
function get_wall(name) { return get_result("wall:" name) }
function is_selected(name) { return index(" " rows " ", " " name " ") }
function divide(a, b) { return b ? a / b : 0 }

function format_integer(value,	text)
{
	if (value < 0)
		return "fails"
	text = sprintf("%.0f", value)
	while (match(text, /[0-9][0-9][0-9][0-9](,|$)/))
		text = substr(text, 1, RSTART) "," substr(text, RSTART + 1)
	return text
}

function format_number(value) { return value >= 100 ? format_integer(value) : sprintf("%.3g", value) }
function format_ratio(value) { return value == INFINITE ? "" : sprintf("%.2fx", value) }
function format_us(ns) { return format_number(ns / 1e3) " us" }
function format_ms(ns) { return ns < 0 ? "fails" : format_number(ns / 1e6) " ms" }
function format_mb(bytes) { return format_number(bytes / 1e6) " MB" }

function print_heading(text,	separator)
{
	separator = text
	gsub(/[^|]+/, "---", separator)
	print "\n" text "\n" separator
}

# A row with an empty target is informational, and neither met nor missed.
function print_row(label, measured, baseline, ratio, target, is_met)
{
	if (has_missing_result)
		print "| " label " | not measured | | | " target " | **no** |"
	else
		print "| " label " | " measured " | " baseline " | " ratio " | " target " | " \
			(target == "" ? "" : is_met ? "yes" : "**no**") " |"
	has_missing_result = 0
}

# Fills `suffixes` with the rest of each result name that starts with `prefix`. Returns the count.
function find_suffixes(prefix, suffixes,	i, n)
{
	for (i = 1; i <= name_count; i++)
		if (index(names[i], prefix) == 1)
			suffixes[++n] = substr(names[i], length(prefix) + 1)
	return n
}

function print_hop_rows(node_count,	algs, i, alg, relay, hop)
{
	for (i = find_suffixes("count:hop." node_count ".", algs); i; i--)
		if (!alg || get_counted("hop." node_count "." algs[i]) > \
		    get_counted("hop." node_count "." alg))
			alg = algs[i]
	hop = get_counted("hop." node_count "." alg)
	relay = get_counted("relay.process." node_count)
	print_row("One hop, " node_count " nodes (`" alg "`), instructions", format_integer(hop),
	    "process relay " format_integer(relay) "; kernel relay " \
	    format_integer(get_counted("relay.kernel." node_count)),
	    format_ratio(relay / hop), "2x faster", relay >= 2 * hop)
	hop = get_counted("hop-busy." node_count "." alg)
	print_row("The same with the call, late acknowledgements and timers", format_integer(hop),
	    "process relay " format_integer(relay), format_ratio(relay / hop))
	hop = get_wall("hop." node_count "." alg)
	relay = get_wall("relay.process." node_count)
	print_row("The same by the wall clock", format_us(hop),
	    "process relay " format_us(relay) "; kernel relay " \
	    format_us(get_wall("relay.kernel." node_count)),
	    format_ratio(relay / hop))
}

function format_failover(contender)
{
	return format_ms(get_counted("failover." contender)) " (" \
	    format_ms(get_counted("failover-worst." contender)) ")"
}

function print_failover_row(label, measured, competitor, setting, target,	ratio)
{
	ratio = get_counted("failover." competitor "-" setting) / get_counted("failover." measured)
	print_row("Failover, " label ": median (worst)", format_failover(measured),
	    competitor " " format_failover(competitor "-" setting), format_ratio(ratio),
	    target "x sooner", ratio >= target)
}

function print_rest_rows(	measured, baseline, kernel)
{
	print_failover_row("27 ms lease", "ringnl-27ms", "keepalived", "best", 1)
	measured = get_counted("rest.ringnl-27ms")
	baseline = get_counted("rest.keepalived-best")
	print_row("CPU at rest, 27 ms lease: instructions a second", format_number(measured / 1e6) " M",
	    "keepalived " format_number(baseline / 1e6) " M", format_ratio(measured / baseline),
	    "at most 0.5x",
	    measured <= baseline / 2)
	kernel = get_counted("memory-module") + get_counted("memory-ring")
	measured = kernel + get_counted("memory-process.ringnl-27ms")
	baseline = get_counted("memory-process.keepalived-best")
	print_row("Memory a node", format_mb(measured) " (kernel " format_mb(kernel) ")",
	    "keepalived " format_mb(baseline),
	    format_ratio(measured / baseline), "at most 0.5x", measured <= baseline / 2)
}

function print_starved_row(	measured)
{
	measured = get_counted("starved.ringnl-27ms")
	print_row("False changes of leader in ten minutes of real-time load, 27 ms lease",
	    format_integer(measured),
	    "keepalived " format_integer(get_counted("starved.keepalived-best")) \
	    "; with `vrrp_rt_priority` " \
	    format_integer(get_counted("starved.keepalived-realtime")), "", "none", !measured)
}

function print_rounds_row(label, part,	measured, unpaced)
{
	measured = get_counted("rounds." part)
	unpaced = get_counted("rounds." part "-unpaced")
	print_row("`lasvegas` on 8 nodes without `--round`: " label, format_us(measured),
	    "no waiting " format_us(unpaced),
	    format_ratio(measured / unpaced))
}

function print_fence_row(label, protocol,	with, without)
{
	with = get_counted("fence." protocol ".with")
	without = get_counted("fence." protocol ".without")
	print_row("Beside a fence, " label ": instructions", format_integer(with),
	    "no fence " format_integer(without),
	    sprintf("%+.1f%%", 100 * (with / without - 1)), "under 2%", with < 1.02 * without)
}

function get_growth(alg,	small, large)
{
	small = get_counted("scale.100." alg)
	large = get_counted("scale.1000." alg)
	return small < 0 || large < 0 ? INFINITE : large / small
}

function print_scale_rows(	algs, i, worst, lost_count)
{
	for (i = find_suffixes("count:scale.100.", algs); i; i--) {
		if (!worst || get_growth(algs[i]) > get_growth(worst))
			worst = algs[i]
	}
	print_row("1,000 nodes, the steepest algorithm (`" worst "`): instructions a message",
	    format_integer(get_counted("scale.1000." worst)),
	    "100 nodes " format_integer(get_counted("scale.100." worst)),
	    format_ratio(get_growth(worst)))
	for (i in algs)
		lost_count += get_counted("scale-lost.1000." algs[i])
	has_missing_result = has_missing_result || !worst
	print_row("1,000 nodes, all algorithms: frames lost or retransmitted", format_integer(lost_count),
	    "", "")
}

function print_scale_table(	algs, i, n, alg)
{
	print_heading("| Instructions a message | 100 nodes | 1,000 nodes | Ratio | Attempts " \
		"| Lost or retransmitted |")
	n = find_suffixes("count:scale.1000.", algs)
	for (i = 1; i <= n; i++) {
		alg = algs[i]
		print "| `" alg "` | " format_integer(get_counted("scale.100." alg)) " | " \
			format_integer(get_counted("scale.1000." alg)) " | " \
			    format_ratio(get_growth(alg)) " | " \
			get_counted("scale-attempts.100." alg) ", " \
			    get_counted("scale-attempts.1000." alg) " | " \
			get_counted("scale-lost.100." alg) ", " get_counted("scale-lost.1000." alg) " |"
	}
}

function get_cost_per_message(clock, kind, alg, node_count,	name)
{
	name = clock ":" kind ".sim." alg "."
	return (get_result(name node_count) - get_result(name 2)) / \
	    get_result(clock ":messages." alg "." node_count)
}

function print_sim_rows(alg,	label, large, small)
{
	label = "`sim`, 10^6 nodes, `" alg "`: "
	large = get_cost_per_message("wall", "cpu", alg, 1000000)
	small = get_cost_per_message("wall", "cpu", alg, 10000)
	print_row(label "host CPU time a message", format_number(large) " ns",
	    "10^4 nodes " format_number(small) " ns",
	    format_ratio(divide(large, small)), "at most 2x", large <= 2 * small)
	large = get_cost_per_message("count", "elapsed", alg, 1000000)
	small = large * get_counted("messages." alg ".1000000") / get_counted("frames." alg ".1000000")
	print_row(label "instructions a message",
	    format_integer(large) " (" format_integer(small) " with the traversals counted)", "", "",
	    "at most 500", large <= 500)
	large = get_wall("resident.sim." alg ".1000000") / 2 ^ 20
	print_row(label "memory", format_integer(large) " MiB", "", "", "at most 1 GiB", large <= 1024)
}

function print_runs_row(	all, one)
{
	all = get_wall("elapsed.runs.all")
	one = get_wall("elapsed.runs.one")
	print_row("`sim --runs` on " get_wall("cores") " cores",
	    format_ms(all) (get_wall("runs.same") ? ", same output" : ", other output"),
	    "one core " format_ms(one),
	    format_ratio(one / all), "0.8x a core, same output",
	    get_wall("runs.same") && one / all >= 0.8 * get_wall("cores"))
}

# Each command has the results "cost" and "job" (its input size), for the sizes small and large.
function print_wide_table(	commands, i, n, name, small, large, input_growth, cost_growth)
{
	print_heading("| Command | Small | Large | Cost grows | Job grows | In step |")
	n = find_suffixes("wide:cost.large.", commands)
	for (i = 1; i <= n; i++) {
		name = commands[i]
		small = get_result("wide:cost.small." name)
		large = get_result("wide:cost.large." name)
		input_growth = get_result("wide:job.large." name) / get_result("wide:job.small." name)
		cost_growth = small < 0 || large < 0 ? INFINITE : large / small
		gsub(/_/, " ", name)
		print "| `" name "` | " format_ms(small) " | " format_ms(large) " | " \
		    format_ratio(cost_growth) " | " \
			format_ratio(input_growth) " | " \
			    (cost_growth <= 1.3 * input_growth ? "yes" : "**no**") " |"
	}
}

END {
	if (rows != "wide")
		print_heading("| What | ringnl | Beside | Ratio | Target | Met |")
	if (is_selected("hop")) {
		print_hop_rows(8)
		print_hop_rows(64)
	}
	if (is_selected("failover")) {
		print_failover_row("1 ms lease", "ringnl-1ms", "etcd", "best", 5)
		print_failover_row("1 ms lease", "ringnl-1ms", "keepalived", "best", 20)
		print_failover_row("defaults", "ringnl-default", "etcd", "default", 2.5)
		print_failover_row("defaults", "ringnl-default", "keepalived", "default", 6)
	}
	if (is_selected("rest"))
		print_rest_rows()
	if (is_selected("starved"))
		print_starved_row()
	if (is_selected("rounds")) {
		print_rounds_row("whole election", "whole")
		print_rounds_row("its rounds alone", "alone")
	}
	if (is_selected("fence")) {
		print_fence_row("UDP echo of 64 bytes", "udp")
		print_fence_row("TCP echo of 32 KiB", "tcp")
	}
	if (is_selected("scale"))
		print_scale_rows()
	if (is_selected("sim")) {
		print_sim_rows("peterson")
		print_sim_rows("lasvegas")
		print_runs_row()
	}
	if (is_selected("scale"))
		print_scale_table()
	if (is_selected("wide"))
		print_wide_table()
}
