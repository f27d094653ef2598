# shellcheck shell=bash
# A page of docs/ as the sections of a man page, through lowdown.

# The title gives way to DESCRIPTION, and the headings move up a level. A link to another page names its man page, and any
# other link within the sources keeps only its text. Pictures go, and so do the spaces around the cells of tables.
# shellcheck disable=SC2016
adapt_markdown() {
    sed -E -e '1s/^# .*/# DESCRIPTION/' -e '/^ *```/,/^ *```/b' -e '/^!\[/d' \
        -e '/^## /{ s/`//g; s/^#(.*)/\U\1/; }' -e 's/^#(##+ )/\1/' \
        -e 's/\[[^][]*\.md`?\]\(([a-z_-]+)\.md(#[^)]*)?\)/gae-\1(7)/g' \
        -e 's/\[([^][]*)\]\(([a-z_-]+)\.md(#[^)]*)?\)/\1 (gae-\2(7))/g' \
        -e 's/\[([^][]*)\]\((#[^)]*|(\.\.|contributing)\/[^)]*|[a-z_-]+\.png)\)/\1/g' \
        -e '/^\|/{ s/\\\|/\x01/g; s/ *\| */\x02/g; s/\x01/|/g; }'
}

# Each row of a table becomes a term and its definition, since the cells are too long for the columns of a terminal.
# adapt_markdown has put the byte 2 before each cell.
tables_as_lists() {
    local line cells titles=() term column start label
    while IFS= read -r line || [[ -n $line ]]; do
        if [[ $line != $'\2'* ]]; then
            titles=() term=''
            printf '%s\n' "$line"
            continue
        fi
        IFS=$'\2' read -ra cells <<<"${line:1}"
        if ((${#titles[@]} == 0)); then
            titles=("${cells[@]}")
        elif [[ ${cells[*]} == *[!\ :-]* ]]; then # not the rule under the titles
            term=${cells[0]:-$term} start=$'\n: '
            printf '\n%s' "$term"
            for ((column = 1; column < ${#cells[@]}; column++)); do
                [[ -n ${cells[column]} ]] || continue
                ((${#titles[@]} > 2)) && label=${titles[column]-} || label=''
                printf '%s%s%s' "$start" "${label:+$label: }" "${cells[column]}"
                start=$'  \n' # a line break
            done
            echo
        fi
    done
}

# markdown_as_roff FILE: all that follows the section NAME. Code is set in bold, as a terminal has no typewriter font.
# A heading is put on one line, and loses the paragraph macro after it, which mandoc warns of. An empty DESCRIPTION goes.
# Underscores are hidden from lowdown, which takes those within words for emphasis; its option against that is inverted in
# older versions.
markdown_as_roff() {
    { adapt_markdown <"$1" | tables_as_lists && printf '\n# SEE ALSO\n\ngae(1)\n'; } |
        tr _ '\3' | lowdown -Tman --out-no-smarty --parse-no-super --parse-no-autolink | tr '\3' _ |
        sed -zE -e 's/\\f(C|\(C[RB])/\\fB/g' -e 's/(^|\n)(\.S[HS])\n/\1\2 /g' \
            -e 's/((^|\n)\.S[HS] [^\n]*)\n\.[LP]P/\1/g' -e 's/^\.SH DESCRIPTION\n\.SH/.SH/'
}
