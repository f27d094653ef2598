#!/usr/bin/env bash
# python_env.sh tf1|tf2|pyg|implicit|cleora|arrow|ruff|mypy|openmpi5|mpich: print the bin/ of an environment for tests,
# making it first if need be.
# They come from conda-forge if it has them and micromamba is at hand, else from PyPI, and are kept in the user's cache.
set -euo pipefail

case $1 in
tf1) conda=(tensorflow=1.14 scipy scikit-learn) pip=() ;;
tf2)
    conda=(python=3.12 tensorflow-cpu=2.19 tensorboard h5py scipy scikit-learn safetensors pandas networkx)
    pip=('tensorflow-cpu==2.19.*' tensorboard h5py scipy scikit-learn safetensors pandas networkx)
    ;;
pyg) conda=(python=3.12 pytorch-cpu pytorch_geometric scipy scikit-learn) pip=(torch torch_geometric scipy scikit-learn) ;;
implicit) conda=() pip=(implicit pandas scipy) ;;
cleora) conda=() pip=(pycleora numpy scipy) ;;
arrow)
    conda=(python=3.12 pyarrow pandas openpyxl networkx h5py scipy)
    pip=(pyarrow pandas openpyxl networkx h5py scipy)
    ;;
ruff) conda=(ruff) pip=(ruff) ;;
mypy) conda=() pip=(mypy numpy flit_core) ;; # which checks the Python package, and builds it
openmpi5) conda=(openmpi=5) pip=() ;;
mpich) conda=(mpich) pip=() ;;
*) exit 2 ;;
esac

home=${XDG_CACHE_HOME:-$HOME/.cache}/gae/$1 packages=${conda[*]:-${pip[*]}}
if [[ $(cat "$home/.packages" 2>/dev/null) != "$packages" ]]; then
    rm -rf "$home"
    if ((${#conda[@]})) && command -v micromamba >/dev/null; then
        echo "installing ${conda[*]}" >&2
        micromamba create --yes --quiet --prefix "$home" --channel conda-forge "${conda[@]}" >&2
    elif ((${#pip[@]})); then
        "$(dirname "$0")/../pipelines/setup.sh" python
        python3 -m venv "$home"
        "$home/bin/pip" install --quiet "${pip[@]}" >&2
    else
        echo "${conda[0]} needs micromamba" >&2
        exit 3
    fi
    echo "$packages" >"$home/.packages"
fi
echo "$home/bin"
