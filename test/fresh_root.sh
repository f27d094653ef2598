#!/usr/bin/env bash
# The README's first commands, and then the Debian package, each in a minimal Debian that has nothing else; and then the
# Python package beside each. Needs root.
# GAE_TEST_SUITE (by default bookworm and then trixie, Debian 12 and 13) and GAE_TEST_MIRROR (by default debootstrap's)
# choose the system. GAE_TEST_FILES is passed on to run.sh.
set -euo pipefail
cd "$(dirname "$0")/.."

((EUID == 0)) || {
    printf 'test-install: error: debootstrap and chroot need root\nhint: sudo make test-install\n' >&2
    exit 1
}
if [[ -z ${GAE_TEST_SUITE-} ]]; then
    for suite in bookworm trixie; do GAE_TEST_SUITE=$suite test/fresh_root.sh; done
    exit
fi
pipelines/setup.sh root
work=$(mktemp -d -p /var/tmp gae-fresh-root.XXXXXX)
trap 'rm -rf --one-file-system -- "$work"' EXIT

# inside ROOT USER SCRIPT. The mounts and any process left over end with the namespaces.
inside() {
    echo "== $3"
    # shellcheck disable=SC2016
    unshare --mount --pid --fork --kill-child sh -ec '
        mount --bind "$1" "$1" && mount -t proc proc "$1/proc" && mount --rbind /dev "$1/dev" && mount --rbind /sys "$1/sys"
        exec chroot "$1" env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin su -l "$2" -c "set -e; $3"' sh "$work/$1" "$2" "$3"
}

debootstrap --variant=minbase "$GAE_TEST_SUITE" "$work/package" ${GAE_TEST_MIRROR:+"$GAE_TEST_MIRROR"} \
    >"$work/log" || { tail "$work/log" >&2 && exit 1; }
cp /etc/hosts "$work/package/etc/"
cp -a "$work/package" "$work/sources"

mkdir "$work/sources/root/gae"
git ls-files -z | tar --create --null --files-from=- | tar --extract --directory="$work/sources/root/gae"
inside sources root 'apt-get install -y -qq --no-install-recommends make >/dev/null'
commands=$(grep '^make setup ' README.md)
while IFS= read -r -u 3 command; do
    inside sources root "cd gae; export GAE_TEST_FILES='${GAE_TEST_FILES-}'; $command"
done 3<<<"$commands"

# Python comes only now, since nothing above may need it. Debian's own libraries spare pip the network; it needs
# --no-deps, since Debian registers h5py under another name.
add_python='apt-get install -y -qq --no-install-recommends python3-venv python3-h5py python3-pandas'
make_venv='python3 -m venv --system-site-packages venv'
cp test/python/first_use.py "$work/sources/"
inside sources root "$add_python flit git >/dev/null; cd gae; make dist OUT=/dist"
inside sources root 'cd gae; git init -q; git add .; git -c user.name=test -c user.email=test@gae.invalid commit -qm sources'
inside sources root "$make_venv; venv/bin/pip install -q --no-deps --no-build-isolation 'git+file:///root/gae#subdirectory=src/python'"
inside sources root 'GAE_HOME=gae venv/bin/python /first_use.py'

cp "$work"/sources/dist/*.deb "$work/package/gae.deb"
inside package root 'apt-get install -y -qq --no-install-recommends /gae.deb >/dev/null; useradd -m user; ! command -v cc'
inside package root 'test -s /usr/share/man/man1/gae-ckpt.1.gz; test -s /usr/share/man/man7/gae-data.7.gz'
inside package user 'gae demo QUIET=1; gae finetune CKPT=runs/demo/pretrain DATA=runs/demo/finetune/dataset.h5 STEPS=5'
inside package user 'gae-ckpt verify runs/finetune; test -s runs/finetune/report.html'
inside package user '! gae retrain RUN=runs/finetune STEPS=8 RANKS=3 2>log; grep openmpi-bin log'
inside package root 'apt-get install -y -qq --no-install-recommends openmpi-bin >/dev/null; ! command -v cc'
inside package user 'gae retrain RUN=runs/finetune STEPS=8 RANKS=3; grep "on 3 ranks" runs/finetune/logs/train.log'
cp "$work"/sources/{dist/*.whl,first_use.py} "$work/package/"
inside package root "$add_python >/dev/null"
inside package user "$make_venv; venv/bin/pip install -q --no-deps /gae-*.whl; venv/bin/python /first_use.py"
inside package root 'apt-get purge -y -qq gae >/dev/null; test ! -e /usr/lib/gae; test ! -e /usr/bin/gae'
echo "the README's commands and the packages work in a fresh root of $GAE_TEST_SUITE"
