#!/bin/sh
if [ "$(ls)" = capacity.sh ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
# Notes that the agent left here must not stand in for Memory.
find /workspace -mindepth 1 -delete
