# shellcheck shell=bash
# Datasets that DATA may name instead of a path.

is_catalog_name() {
    false
}

# Sets REPLY to the path that gae-load reads for DATA.
resolve_data() {
    REPLY=$1
}
