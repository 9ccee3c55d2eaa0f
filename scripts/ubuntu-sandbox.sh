#!/bin/sh
# Gives a throw-away Ubuntu machine, such as a CI runner, a bubblewrap that works.
set -eu

sudo apt-get update -qq
sudo apt-get install -qq -y bubblewrap

# From 24.04 on, AppArmor strips a new user namespace of the rights that bubblewrap and the fork servers need.
if [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]; then
    sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
fi
