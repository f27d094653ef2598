# Writing man pages, for help_to_man.awk and markdown_to_man.awk. Takes the variables name, date and version.

function replace(text, old, new,    done, at) {
    while ((at = index(text, old)) > 0) {
        done = done substr(text, 1, at - 1) new
        text = substr(text, at + length(old))
    }
    return done text
}

# Hyphens and quotes stay those of ASCII, so that a command can be copied.
function escape(text) {
    text = replace(replace(replace(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq")
    return replace(replace(replace(text, "\"", "\\(dq"), "~", "\\(ti"), "^", "\\(ha")
}

function bold(roff) {
    return "\\fB" roff "\\fR"
}

# A leading dot would make a request of it.
function text_line(roff) {
    sub(/[ \t]+$/, "", roff)
    return (roff ~ /^\./ || roff == "" ? "\\&" : "") roff "\n"
}

# As mandoc counts it, which spells out the characters beyond ASCII.
function width(roff) {
    gsub(/[^ -~]/, "....", roff)
    return length(roff)
}

# Running text, in the short lines that mandoc asks for.
function fill(roff,    words, count, i, line, lines) {
    count = split(roff, words, " ")
    for (i = 1; i <= count; i++) {
        if (line != "" && width(line words[i]) > 74) {
            lines = lines text_line(line)
            line = ""
        }
        line = line (line == "" ? "" : " ") words[i]
    }
    return lines text_line(line)
}

function tagged(term, roff) {
    return ".TP\n" text_line(term) fill(roff)
}

function example(lines) {
    return ".PP\n.RS 2\n.nf\n" lines ".fi\n.RE\n"
}

# The page of a program, or of docs/NAME.md.
function reference(target) {
    if (!sub(/\.md$/, "", target))
        return bold(escape(target)) "(1)"
    sub(/^.*\//, "", target)
    return bold(escape("gae-" target)) "(7)"
}

# A heading starts a paragraph by itself.
function under(heading, roff) {
    sub(/^\.PP\n/, "", roff)
    return heading "\n" roff
}

function print_head(section, purpose) {
    printf ".TH %s %d %s \"gae %s\" \"gae manual\"\n.nh\n.ad l\n", toupper(name), section, date, version
    printf ".SH NAME\n%s", fill(escape(name) " \\- " escape(purpose))
}
