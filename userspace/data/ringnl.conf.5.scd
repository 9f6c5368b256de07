RINGNL.CONF(5)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

ringnl.conf - configuration of ringnl run

# SYNOPSIS

_/etc/ringnl/NAME.conf_, for *ringnl@*_NAME_*.service*

*ringnl run --config* _FILE_ [*--dry-run*]

# DESCRIPTION

An INI file whose keys are the long options of *ringnl join* and *ringnl run*.
Every host can use the same file. Shared keys are at the top, and a
*[member* _ID_*]* section overrides them for one host. An option on the command
line overrides both. Overriding a list replaces the whole list.

A host identifies its member entry by the MAC address of its *dev*. *ringnl run*
waits until that interface exists, joins the ring, and campaigns. If the
interface is removed and reappears, it joins again.

*--dry-run* validates the file and the key file, and prints the settings. An error
names the file and the line. On SIGHUP or *ringnl reload*, both files are reread
and applied without losing the lease; if either is rejected, nothing changes. A
running command continues unchanged until a handover.

# KEYS

*ringnl*(8) describes the options. These keys apply to all hosts, and cannot
appear in a section:

*members* = _ID=MAC,..._
	Every host, with the MAC address of its interface; at most 256. Required.

*key-file* = _FILE_
	Required, unless *insecure* is set. A relative path is relative to this
	file's directory. A key file that other users can read is rejected.

*insecure* = yes|no
	Use no key.

*lease* = _TIME_
	The lease duration, from 1ms to 5s; 500ms by default.

*ring* = _NAME_
	The service overrides this with its own _NAME_. A reload cannot change it.

*id* = _N_
	This host's member id. Needed only if the host has the MAC addresses of
	several members. With *--dry-run*, *--id* shows the settings of any
	member.

These keys may differ between hosts:

*dev* = _IF_
	The Ethernet interface. Required.

*vip* = _ADDR/LEN[%IF],..._
	The virtual addresses that the holder adds.

*ignore-conflicts* = yes|no
	Add the virtual addresses without testing whether another host uses them.

*command* = _PROGRAM ARG..._
	The command that the holder runs. See *COMMANDS*.

*user* = _NAME_
	The user that the command runs as.

*priority* = _P_, *preempt* = yes|no, *witness* = yes|no
	The host's priority, whether it preempts a less preferred holder, and
	whether it only votes.

*check* = _CMD_, *check-interval* = _T_, *check-timeout* = _T_, *check-failures* = _N_
	The health check.

*notify* = _CMD_, *stop-timeout* = _T_
	A shell command to run for each state change, and the time limit for that
	notification to run or for *command* to stop.

*capacity* = _N_
	The host's rank in an *echo* election.

*next*, *prev* and *link* are rejected: the lease needs a member list.

# SYNTAX

- A line is _key_ *=* _value_ or _key_*:* _value_. Indentation, and the case of
  keys and sections, are ignored.
- A comment starts with *#* or *;* at the start of a line or after whitespace,
  outside quotes. In a command, *;* after whitespace is rejected as ambiguous.
- Quotes around a whole value are removed. A command that consists only of a path
  with a space therefore needs both kinds: "'/opt/my app/run'".
- A boolean is enabled by *yes*, *true*, *on*, *1* or the key alone, and disabled
  by *no*, *false*, *off* or *0*.
- A line that ends with a backslash continues on the next. *members* and *vip*
  also continue on lines that begin with an id or an IP address, and may be
  repeated. Any other key, and each section, may appear only once.
- The file is ASCII or UTF-8, up to 1 MiB, with any line endings and with or
  without a byte-order mark.

# COMMANDS

*check* and *notify* are passed to _/bin/sh_. *command* is not: it is split into
arguments at whitespace, with quotes and backslashes working as in a shell, and
nothing is expanded. Unquoted *| & ; < > $* and backquotes are rejected. To use
a shell, invoke it explicitly:

```
command = sh -c 'exec scheduler --token "$RINGNL_TOKEN"'
```

# EXAMPLE

```
dev = eth0
key-file = /etc/ringnl/default.key
members = 1=02:00:00:00:00:01,
          2=02:00:00:00:00:02,
          3=02:00:00:00:00:03
vip = 192.0.2.10/24
check = pg_isready -q

[member 1]
priority = 100

[member 3]
dev = enp1s0
witness = yes
```

# SEE ALSO

*ringnl*(8)
