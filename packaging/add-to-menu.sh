#!/bin/sh
# Adds the Piebald in this folder to the current user's application menu.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
menu="${XDG_DATA_HOME:-$HOME/.local/share}/applications"
mkdir -p "$menu"
{
    grep -v -e '^Exec=' -e '^Icon=' "$here/piebald.desktop"
    printf 'Exec="%s/piebald"\nIcon=%s/piebald.svg\n' "$here" "$here"
} > "$menu/piebald.desktop"
echo "Piebald is in your application menu."
