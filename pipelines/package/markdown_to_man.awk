# A page of docs/ as a man page. A table becomes a list, since its cells are too long for a terminal's columns.

# [text](target), outside code: another page is named as one, and a place on this page needs no name.
function links(text,    roff, link, target) {
    while (match(text, /\]\([^) ]*\)/)) {
        target = substr(text, RSTART + 2, RLENGTH - 3)
        link = substr(text, 1, RSTART - 1)
        text = substr(text, RSTART + RLENGTH)
        if (!match(link, /\[[^[]*$/)) {
            roff = roff link "](" target ")"
            continue
        }
        roff = roff substr(link, 1, RSTART - 1)
        link = substr(link, RSTART + 1)
        sub(/#.*/, "", target)
        target = replace(target, "\\-", "-")
        if (target ~ /^[a-z_-]+\.md$/)
            roff = roff (link ~ /\.md$/ ? reference(target) : link " (" reference(target) ")")
        else
            roff = roff link (target ~ /^http/ ? " <" escape(target) ">" : "")
    }
    return roff text
}

function emphasis(text,    parts, count, i, roff) {
    count = split(text, parts, /\*\*/)
    for (i = 1; i <= count; i++)
        roff = roff (i % 2 || i == count ? parts[i] : "\\fI" parts[i] "\\fR")
    return roff
}

# Within code, the characters that mark links and emphasis are spelled by name, which hides them from those two.
function inline(text,    parts, count, i, roff) {
    count = split(replace(text, "\t", " "), parts, "`")
    for (i = 1; i <= count; i++)
        roff = roff (i % 2 ? escape(parts[i]) : bold(replace(replace(escape(parts[i]), "[", "\\(lB"), "*", "*\\&")))
    return links(emphasis(roff))
}

function add(roff) {
    body = body roff
}

function flush() {
    if (text != "")
        add((bullet == "" ? ".PP\n" : ".IP " bullet " 3\n") fill(inline(text)))
    if (lines != "")
        add(example(lines))
    text = bullet = lines = ""
}

function begin_section(next_heading) {
    flush()
    if (body != "" || next_heading ~ /^\.SS/ && heading ~ /^\.SH/)
        page = page under(heading, body)
    heading = next_heading
    body = ""
}

function split_row(row, cells,    count, i) {
    count = split(replace(row, "\\|", "\001"), cells, / *\| */)
    for (i = 2; i < count; i++)
        cells[i - 1] = inline(replace(cells[i], "\001", "|"))
    return count - 2
}

function add_row(row,    cells, count, i, roff) {
    count = split_row(row, cells)
    for (i = 2; i <= count; i++)
        if (cells[i] != "")
            roff = roff (roff == "" ? "" : ".br\n") fill((count > 2 && titles[i] != "" ? titles[i] ": " : "") cells[i])
    add(".TP\n" text_line(cells[1]) (roff == "" ? text_line("") : roff))
}

BEGIN { heading = ".SH DESCRIPTION" }

/^ *```/ { flush(); fenced = !fenced; next }

fenced || /^    / && text == "" { lines = lines text_line(escape(fenced ? $0 : substr($0, 5))); next }

/^\|/ {
    flush()
    if (++row_number == 1)
        split_row($0, titles)
    else if (row_number > 2)
        add_row($0)
    next
}

{ row_number = 0 }

/^# / { purpose = replace(substr($0, 3), "`", ""); next }

/^## / { begin_section(".SH " escape(toupper(replace(substr($0, 4), "`", "")))); next }

/^###+ / { sub(/^#+ /, ""); begin_section(".SS " escape(replace($0, "`", ""))); next }

/^ *$/ || /^!\[/ || /^<!--.*-->$/ { flush(); next }

/^ *(-|[0-9]+\.) / {
    flush()
    bullet = $1 == "-" ? "\\(bu" : $1
    sub(/^ *[^ ]+ /, "")
}

{ sub(/^> ?/, ""); text = text " " $0 }

END {
    begin_section("")
    print_head(7, purpose " (from the manual of gae)")
    printf "%s.SH SEE ALSO\n%s\n", page, reference("gae")
}
