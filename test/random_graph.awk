# awk -v nodes=N -v edges=M -v folder=DIR -f random_graph.awk: edges.csv and features.csv of a uniformly random graph
# with random features. The generator is that of Park and Miller, so that every awk writes the same files.
function draw(count) {
    state = state * 16807 % 2147483647
    return int(state / 2147483647 * count)
}

BEGIN {
    state = 2024
    file = folder "/edges.csv"
    print "source,target" >file
    for (i = 0; i < edges; i++) {
        source = draw(nodes)
        print source "," draw(nodes) >file
    }
    file = folder "/features.csv"
    for (node = -1; node < nodes; node++) {
        line = node < 0 ? "id" : node
        for (k = 0; k < 24; k++) line = line "," (node < 0 ? "f" k : draw(4) == 0)
        print line >file
    }
}
