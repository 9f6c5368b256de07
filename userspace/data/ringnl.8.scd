RINGNL(8)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

ringnl - elect a leader among Linux hosts, from inside the kernel

# SYNOPSIS

*ringnl* _COMMAND_ [_OPTION_...]

# DESCRIPTION

*ringnl* controls the kernel module of the same name, which loads on first use.
Hosts on one Ethernet segment *join* a ring. *run* then keeps a virtual IP
address or a command on exactly one of them: the holder of a lease that a
majority grants. *elect* runs an election with one of the classic algorithms, and
*sim* simulates one without the module.

Changing a ring's state needs CAP_NET_ADMIN; reading it does not. A time has the
unit *us*, *ms* or *s*, and may have a fractional part. MAC addresses may be
written with colons or dashes.

# OPTIONS

These may appear before or after any command.

*--ring* _NAME_
	Select one of several independent rings; by default *default*.

*--json*
	Print JSON.

*--help*
	Show a command's options and an example.

*--version*
	Show the version.

# COMMANDS

## keygen

*ringnl keygen* _FILE_ writes a random key to a new file with mode 600. A key file
holds one or two keys, one per line. The first authenticates outgoing frames, and
incoming frames are verified with either.

## join

Adds this host to a ring, or changes its settings. It needs *--dev*, a
key, and either *--members* or *--next*.

*--dev* _IF_
	The Ethernet interface.

*--key-file* _FILE_
	The ring's keys. A file that other users can read is rejected.

*--insecure*
	Use no key. Any host on the LAN can then interfere with the ring.

*--members* _ID=MAC,..._
	The whole ring in clockwise order, at most 256 members. The list must be
	the same on every host. Change it by one member at a time.

*--lease* _TIME_
	The lease duration, from 1ms to 5s; 500ms by default. A crashed holder is
	replaced in about this time.

*--next* _MAC[%IF]_, *--prev* _MAC[%IF]_
	The neighbours, instead of a member list. Bidirectional algorithms need
	both.

*--link* _MAC[%IF]_
	An additional edge for the algorithms on a graph. May be repeated. With
	*--members*, the links alone are the graph: each must be another member, and
	an edge needs a link at both ends. An election then continues on the new
	graph if a node or edge goes or comes, and fails if the graph has split.

*--id* _N_
	This node's id, if no member list gives it; by default the low 32 bits of
	its MAC address.

*--capacity* _N_
	This node's rank in *echo*.

## leave

Removes this host from the ring. The kernel discards the ring's keys and counters.

## elect

Runs an election, and prints the leader and the totals for the ring: the
messages of each type, their bits, and the causal depth, which is the longest
chain of election messages.

*--alg* _NAME_
	One of the algorithms that *algs* lists. Required.

*--seed* _S_
	Seed the algorithm's random numbers, so that the election is reproducible,
	also in *sim*.

*--round* _TIME_
	The round length or the delay bound, 20us to 10s; by default measured.

*--timeout* _TIME_
	Fail after this time; 60s by default.

*--minority*
	Elect a leader even if no majority of the members replies. Not with *raft*.

*--initiators* _ID,..._
	The nodes that start the algorithm, if it does not start on every node;
	also *random* or *all*. The default is the calling node, and for *lcr-async*
	all nodes.

*--diameter* _D_
	An upper bound on the graph's diameter, and so the number of rounds of
	*floodmax*. The default is the number of nodes less one.

*--superpeers* _K_
	The number of leaders that *superpeer* elects, or a fraction of the nodes
	such as 10%.

*--max-peers* _M_
	Instead elect as few superpeers as possible such that none serves more
	than _M_ nodes, including itself. *status* shows the assignment.

*--watch* _TIME_
	Probe the leader at this interval, and elect a new one after three
	unanswered probes. On a graph, probe the neighbours, and elect again after any
	change. This provides no fencing: use *run* to protect a resource.

*--html* _FILE_
	Write an HTML replay of the election, if every node is in this kernel. With
	*--runs*, write the plots.

*--runs* _R_, *--csv*
	Call _R_ elections with consecutive seeds, and print the table of *sim*, as
	text or CSV. A terminal on stderr shows a progress bar. After a signal or a
	failed election, the table covers the earlier runs and the exit status is 1.

*--per-run* _FILE_
	Also write a row for each run: as JSON if _FILE_ ends in .json, or else as CSV.

## run

*ringnl run* [_OPTION_...] [*--* _COMMAND_ [_ARG_...]] campaigns for the lease.
The holder adds the virtual addresses and runs _COMMAND_, which must stay in the
foreground. The kernel blocks the virtual addresses and kills the command before
another host can acquire the lease.

On SIGTERM or SIGINT, *run* hands over the lease and exits; a second such signal
kills the command. SIGHUP reloads the configuration file if there is one, and
otherwise also makes *run* hand over and exit. If the command exits by itself,
*run* hands over and exits with the command's status.

A host that cannot serve is ineligible, and does not campaign. The log, *status*
and a notification give the reason.

*--config* _FILE_
	Read the options from this file, wait for the interface, and join. See
	*ringnl.conf*(5). Options on the command line override the file, including
	these options of *join*: *--dev*, *--key-file*, *--insecure*, *--members*,
	*--lease*, *--id* and *--capacity*.

*--dry-run*
	Validate the file and print the settings. Does not need the module.

*--vip* _ADDR/LEN[%IF]_
	A virtual IPv4 or IPv6 address for the holder. Up to 64 may be given.

*--ignore-conflicts*
	Do not test whether a host outside the ring uses a virtual address. Use
	this on networks with proxy ARP.

*--priority* _P_
	When the lease has no holder, the candidate with the highest priority, and
	then the highest id, acquires it.

*--preempt*
	Take the lease from a less preferred holder, after 10s as a healthy
	candidate.

*--witness*
	Vote, but never hold the lease.

*--check* _CMD_
	A health check: the host is eligible only while this shell command
	succeeds. It runs on every host.

*--check-interval* _T_, *--check-timeout* _T_, *--check-failures* _N_
	The interval between checks, the timeout of a check, and the number of
	consecutive failures that make the host ineligible; by default 1s, 3s and 3.

*--notify* _CMD_
	Run this shell command at startup and for each state change, one at a time.

*--user* _NAME_
	Run _COMMAND_ as this user.

*--stop-timeout* _T_
	The time limit for _COMMAND_ to stop in a handover, and for a notification
	to run; 10s by default.

## handover

Moves the lease to another member, and prints the new holder. It can be run on
any member.

*--to* _ID_
	The new holder; by default the most preferred other member.

*--timeout* _T_
	The maximum time to wait; 30s by default.

## reload

*ringnl reload* _PID_ makes a *ringnl run --config* process reload its file, as
SIGHUP does, and waits up to 30s for the result. It fails if the tool or the
module rejects the file; the cause is in that process's log. The request is sent
as SIGURG, which other processes ignore by default.

## status

Shows this node's settings, the leader, the lease and the peers.

*--all*
	Show every ring of this network namespace.

*--check*
	Exit with 0 only on the lease holder or, without a member list, only on the
	elected leader.

## stats

Shows this node's counters since it joined.

*--all*
	Show every ring of this network namespace.

*--prometheus*
	Print metrics for the textfile collector of node_exporter.

## monitor

Prints one line per event, for every ring unless *--ring* names one.

## algs

Lists the algorithms, with the model, requirements and cost of each.

## sim

Runs the module's protocol code in virtual time. A single run prints the same
output as *elect*. Several algorithms, sizes or runs produce a table of measured
and theoretical values. It also measures the longest link queue and the most
bits of state on a node. It accepts *--seed*, *--round*, *--timeout*, *--minority*,
*--initiators*, *--diameter*,
*--superpeers*, *--max-peers* and *--watch* as *elect* does.

*--alg* _NAME,..._
	The algorithms, or *all*.

*--ids* _ID,..._
	The ids of the ring, clockwise. The first node calls the election.

*--nodes* _N,..._, *--order* _ORDER_
	Rings of the ids 1 to _N_, in *random*, *ascending*, *descending* or
	*bit-reversal* order.

*--runs* _R_, *--jobs* _N_
	The number of runs per algorithm and size, and the number of parallel jobs.

*--csv*
	Print the table as CSV.

*--per-run* _FILE_
	Also write a row for each run, as *elect* does.

*--trace*
	Print what each node sends, receives and decides.

*--html* _FILE_
	Write an HTML page that replays the run, or plots the table. A replay has
	at most the first 100,000 steps.

*--start* _MODE_
	*simultaneous*, the default, starts all nodes at the same instant.
	*traversal* starts them as the kernel does, with a frame that passes around
	the ring.

*--shared-seed*
	Every node draws the same random numbers, so *lasvegas* finds no winner.

*--crash* _ID@TIME_
	Crash node _ID_ at _TIME_ after the algorithm starts. May be repeated.
	Without *--watch*, a crash after the end of the election is skipped with a
	warning.

*--restart* _ID@TIME_
	Start node _ID_ again, without its state. May be repeated.

*--partition* _ID,...@TIME_, *--heal* _TIME_
	Separate these nodes from all others, or end all partitions. May be repeated.
	With these and *--restart*, each part of the network that has no leader calls
	an election, and every change of the leaders is printed.

*--add-edge* _ID-ID@TIME_, *--remove-edge* _ID-ID@TIME_
	Change the graph at _TIME_. May be repeated.

*--cabled*
	Nodes know only their neighbours, so a crash breaks the ring.

*--edges* _ID-ID,..._, *--capacities* _N,..._
	The graph and the ranks for *echo*.

*--edges-file* _FILE_
	Read the graph from _FILE_, which has the two ids of an edge on each line.
	Without *--ids* or *--nodes*, the nodes are those of the edges.

*--graph* _KIND_
	Generate the graph: *grid*[:_COLUMNS_], *tree*[:_CHILDREN_], *complete*, or
	*geometric*[:_RADIUS_], which connects random points of the unit square.

*--delay* _TIME_, *--jitter* _TIME_
	The delay of one hop, 10us by default, and the maximum additional delay.

*--link-delay* _ID-ID=TIME,..._
	The delay of single links, in both directions.

*--loss* _P%_, *--duplicate* _P%_, *--reorder* _P%_
	The percentage of frames that are lost, duplicated or delayed.

## record

*ringnl record* _FILE_ records the frames and algorithm steps of every ring in
this kernel until it is interrupted. Run it on each host. An existing _FILE_ is
replaced only when the recording ends without an error.

## replay

*ringnl replay* _RECORDING_... merges the hosts' recordings, and prints the last
election as a trace. The hosts' clocks need not be synchronized.

*--html* _FILE_
	Write an HTML replay of the election instead.

*--pcap* _FILE_
	Write every frame that was sent, for Wireshark.

# SERVICE

*ringnl@*_NAME_*.service* runs ring _NAME_ from _/etc/ringnl/NAME.conf_. Stopping
it hands over the lease, and the host continues to vote until *leave*. Reloading
applies the configuration file and the key file without losing the lease. If
either is rejected, the reload fails and changes nothing, and *systemctl status*
shows the cause.

The check, the notifications and the command run in the service's sandbox: _/usr_,
_/etc_ and _/home_ are read-only, and _/tmp_ and _/dev_ are private. Relax these
restrictions with *systemctl edit*.

# ENVIRONMENT

The command receives *RINGNL_RING* and *RINGNL_TOKEN*, a fencing token that
increases with each leadership.

A notification receives *RINGNL_EVENT* (*acquired*, *stopping*, *lost*, *holder*,
*unfit*, *fit* or *conflict*), *RINGNL_REASON*, *RINGNL_HOLDER*, *RINGNL_TOKEN*,
*RINGNL_RING* and *RINGNL_ID*. *unfit* and *fit* mean that this host became
ineligible or eligible.

If *RINGNL_DROP_SYS_ADMIN* is set to any value except *no*, the command, the check
and the notifications run without CAP_SYS_ADMIN. The service sets it to *yes*.

# FILES

_/var/lib/ringnl/RING.token_
	The highest token that *run* has seen, so that tokens keep increasing after
	a restart of all hosts.

# EXIT STATUS

0 on success, 1 on failure, and 2 for a usage error.

# SEE ALSO

*ringnl.conf*(5), and the manual in _/usr/share/doc/ringnl/docs_.
