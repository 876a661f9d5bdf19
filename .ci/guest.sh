# Shared by the scripts that prove set-up in a fresh root. They run as root on a Debian.

checkout=$(cd "$(dirname "$0")/.." && pwd)

archive() { apt-get indextargets --format '$(REPO_URI)' "Label: $1" | head -n 1; }

# make_guest SUITE PACKAGE,...: makes $root, with the checkout's last commit in /srv/hipsweep.
make_guest() {
  command -v debootstrap >/dev/null || apt-get install --yes debootstrap
  root=$(mktemp -d)
  trap 'rm -rf --one-file-system "$root"' EXIT
  chmod 755 "$root"
  debootstrap --variant=minbase --include="$2" "$1" "$root" "$(archive Debian)" >/dev/null
  # The guest reaches the network as the host does.
  mkdir -p "$root/etc/ssl/certs"
  cp /etc/hosts "$root/etc/hosts"
  cp /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs"
  git clone --quiet "file://$checkout" "$root/srv/hipsweep"
}

# conda_env FOLDER PACKAGE...: an environment of conda-forge's, at that folder of the guest.
conda_env() {
  folder=$1
  shift
  micromamba create --yes --quiet --override-channels --channel conda-forge \
    --prefix "$root$folder" --relocate-prefix "$folder" "$@"
}

# in_guest UID [NAME=VALUE...] COMMAND...: runs in the guest's checkout, with a bare environment.
in_guest() {
  echo "== $*"
  # The mount lives and dies in a namespace of its own.
  unshare --mount sh -ec \
    'mount -t proc proc "$0/proc"; user=$1; shift
     exec chroot --userspec="$user:$user" "$0" env -i --chdir=/srv/hipsweep HOME=/srv \
       PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$@"' "$root" "$@"
}
