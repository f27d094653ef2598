#!/usr/bin/env bats
load helpers

@test "list: every fixture has TensorFlow's dtypes, shapes and hashes" {
    lists_as_expected "$TF"/*
}

@test "list: prints totals and filters by pattern" {
    exits 0 gae-ckpt list "$TF/graph_regression" '*/kernel'
    says "dense/kernel    float32  [1, 10]" "2 tensors, 20 elements, 80 bytes"
    refuses "matches no tensor" gae-ckpt list "$TF/graph_regression" dense/kernal
    says "'dense/kernel'"
}

@test "every form of CKPT finds the same checkpoint" {
    folder=$TF/v2_sharded
    for form in '' checkpoint model.ckpt-200{,.index,.meta,.data-00001-of-00002}; do
        [ "$(gae-ckpt latest "$folder/$form")" = "$folder/model.ckpt-200" ]
    done
    folder=$TF/v1_sharded
    for form in '' model.ckpt-200{,.meta,-00001-of-00002,'-?????-of-00002'}; do
        [ "$(gae-ckpt latest "$folder/$form")" = "$folder/model.ckpt-200-?????-of-00002" ]
    done
    folder=$TF/saved_model_tf2/savedModel_dir
    for form in '' saved_model.pb variables; do
        [ "$(gae-ckpt latest "$folder/$form")" = "$folder/variables/variables" ]
    done
}

@test "latest: looks beside a stale state file and says so; names what exists when it is gone" {
    for case in "$TF"/state_stale_*; do
        exits 0 gae-ckpt latest "$case"
        says "beside it" "$case/model.ckpt-200"
    done
    [ "$(gae-ckpt latest "$TF/state_chinese_relative")" = "$TF/state_chinese_relative/模型/权重.ckpt-200" ]
    cp -r "$TF/state_stale_windows" 'run[1]' && rm 'run[1]'/model.ckpt-200.*
    refuses "which is gone" gae-ckpt latest 'run[1]'
    says "holds 'model.ckpt-100'"
}

@test "show: values equal TensorFlow's, with every digit" {
    gae-ckpt show --json "$TF/v2_dtypes" >shown.json
    holds shown.json '.tensors | with_entries(select(.key | test("^(u?int|q|bool|float64|complex128)"))) | length > 30 and (to_entries |
        all(. as $t | ($tf[0].tensors[.key].head | flatten) as $head | [$t.value.values] | flatten | .[:$head | length] == $head))' \
        --slurpfile tf "$TF/v2_dtypes/expected.json"
    exits 0 gae-ckpt show "$TF/v2_dtypes" '*/matrix'
    says '[[1.5, -0.0, inf],' ' [nan, 6e-08, -1234.5]]' 5.9604645e-08 9223372036854775807 18446744073709551615 '"你好"' '"\x00\xff\x0a"'
}

@test "show: statistics leave out NaN and infinity, and count them" {
    gae-ckpt show --stats --json "$TF/v2_dtypes" float32/matrix >stats.json
    holds stats.json '.tensors[] | [.min, .max, .nan, .inf] == [-1234.5, 1.5, 1, 1] and (.mean + 308.25 | fabs) < 1e-6'
}

@test "verify: passes whole checkpoints and names the damaged tensor" {
    gae-ckpt verify "$TF/v1_tiles"
    cp -r "$TF/graph_regression" bad
    flip bad/params.ckpt.data-00000-of-00001 50
    refuses "tensor 'dense/kernel'" gae-ckpt verify bad
    refuses "fails its checksum" gae-ckpt show bad
    rm bad/params.ckpt.data-00000-of-00001
    refuses "params.ckpt.data-00000-of-00001" gae-ckpt list bad
}

@test "diff: exits 0, 1 or 2 like diff, and reports each kind of change" {
    exits 0 gae-ckpt diff "$TF/graph_regression" "$TF/graph_regression/params.ckpt"
    gae-rename "$TF/graph_regression" other/ --map dense/bias=dense_1/kernel --drop dense_1/kernel --map dense_1/bias=extra
    exits 1 gae-ckpt diff "$TF/graph_regression" other --json
    holds <(echo "$output") '.added == ["extra"] and .removed == ["dense/bias", "dense_1/bias"] and (.reshaped | keys) == ["dense_1/kernel"]'
    exits 1 gae-ckpt diff "$TF"/graph_global_step/log/checkpoints/model.ckpt-{100,250}
    says "the largest change is 150"
    exits 2 gae-ckpt diff other nowhere
}

@test "other programs' files are named for what they are" {
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n' >model.ckpt.index
    refuses "Git LFS pointer" gae-ckpt list model.ckpt
    printf 'PK\x03\x04 archive/data.pkl' >model.pt
    refuses "PyTorch" gae-ckpt list model.pt
    refuses "PyTorch" gae-rename model.pt out/
    printf '\x89HDF\r\n\x1a\n' >weights.h5
    refuses "Keras" gae-ckpt list weights.h5
}

@test "export and import: every format gives the same tensors back" {
    for format in npz safetensors h5; do
        dropped=(--drop 'q*')
        [[ $format != npz ]] || dropped+=(--drop bfloat16)
        [[ $format != safetensors ]] || dropped+=(--drop string --drop complex)
        gae-ckpt export "$TF/v2_dtypes" "all.$format" "${dropped[@]}"
        gae-ckpt import "all.$format" "$format/"
        gae-rename "$TF/v2_dtypes" "$format-expected/" "${dropped[@]}"
        gae-ckpt diff "$format-expected" "$format"
        for case in "$TF"/{v2_unicode_names,v1_partitioned} "$REFERENCE/small_gae_tf1"; do
            gae-ckpt export "$case" "some.$format" --force
            gae-ckpt import "some.$format" back/model --force
            gae-ckpt diff "$case" back
        done
    done
}

@test "export: a type that the format lacks is named, and --widen keeps its values" {
    refuses "'bfloat16/matrix' (bfloat16)" gae-ckpt export "$TF/v2_dtypes" all.npz
    refuses "'string/scalar' (string)" gae-ckpt export "$TF/v2_dtypes" all.safetensors
    [ -z "$(ls -A)" ]
    gae-ckpt export "$TF/v2_dtypes" all.npz --widen
    refuses "already exists" gae-ckpt export "$TF/v2_dtypes" all.npz --widen
    gae-ckpt import all.npz wide/
    for name in bfloat16/matrix qint8/matrix; do [ "$(values wide "$name")" = "$(values "$TF/v2_dtypes" "$name")" ]; done
}

@test "import: a cut or corrupt file is named and writes nothing" {
    for format in npz safetensors h5; do
        gae-ckpt export "$REFERENCE/small_gae_tf1" "cut.$format"
        cp "cut.$format" "flipped.$format" && flip "flipped.$format" 12000
        truncate -s -100 "cut.$format"
        refuses "'cut.$format'" gae-ckpt import "cut.$format" model
        [[ $format == safetensors ]] || refuses "'flipped.$format'" gae-ckpt import "flipped.$format" model
    done
    [ ! -e model.index ]
}
