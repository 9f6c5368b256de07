# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for ringnl(8). Commands, options and algorithms come from the tool itself.

# Appends the lines of stdin that begin with $cur to COMPREPLY. compgen -W would expand them.
_ringnl_add_matches()
{
	local line
	while IFS= read -r line; do
		[[ $line != "$cur"* ]] || COMPREPLY+=("$(printf %q "$line")")
	done
}

# _ringnl_complete_value TOOL OPTION VALUE_TYPE
_ringnl_complete_value()
{
	local alg list_prefix
	case $2:$3 in
	--alg:*)
		list_prefix=${cur%"${cur##*,}"}
		for alg in $("$1" algs 2>/dev/null | sed -n 's/^\([a-z-]*\) - .*/\1/p'); do
			[[ $list_prefix$alg != "$cur"* ]] || COMPREPLY+=("$list_prefix$alg")
		done
		;;
	--order:*) _ringnl_add_matches < <(printf '%s\n' random ascending descending bit-reversal) ;;
	--graph:*) _ringnl_add_matches < <(printf '%s\n' grid tree complete geometric) ;;
	--start:*) _ringnl_add_matches < <(printf '%s\n' simultaneous traversal) ;;
	--initiators:*) _ringnl_add_matches < <(printf '%s\n' random all) ;;
	--ring:*)
		_ringnl_add_matches < <("$1" status --all --json 2>/dev/null |
			grep -o '"ring":"[^"\]*"' | cut -d '"' -f 4)
		;;
	--user:*) _ringnl_add_matches < <(compgen -u) ;;
	*:IF) _ringnl_add_matches < <(ls /sys/class/net) ;;
	*:FILE) _filedir ;;
	esac
}

_ringnl()
{
	# shellcheck disable=SC2034
	local cur prev words cword split command='' commands help value_type i
	_init_completion -s || return

	commands=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
	for ((i = 1; i < COMP_CWORD; i++)); do
		case ${COMP_WORDS[i]} in
		--)
			_command_offset $((i + 1))
			return
			;;
		--ring) [[ ${COMP_WORDS[++i]} != = ]] || ((i++)) ;;
		-* | help) ;;
		*) command=${command:-${COMP_WORDS[i]}} ;;
		esac
	done

	help=$("$1" ${command:+"$command"} --help 2>/dev/null | sed -n '/^Options:/,/^$/p')
	value_type=$(awk -v option="$prev" '$1 == option && /^  --[a-z-]+ [^ ]/ { print $2 }' <<<"$help")
	if [[ $value_type ]]; then
		_ringnl_complete_value "$1" "$prev" "$value_type"
	elif [[ ! $command && $cur != -* ]]; then
		_ringnl_add_matches <<<"$commands"
	elif [[ $command == @(keygen|record|replay) && $cur != -* ]]; then
		_filedir
	else
		_ringnl_add_matches < <(grep -oE '^  --[a-z-]+' <<<"$help" | tr -d ' ')
	fi
}

complete -F _ringnl ringnl
