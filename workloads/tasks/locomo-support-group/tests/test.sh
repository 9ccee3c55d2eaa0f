#!/bin/sh
# The reward says only whether the step ran. Memory is judged by the manifest.
test -e /logs/agent/powercontext-step-failed && reward=0 || reward=1
echo "$reward" > /logs/verifier/reward.txt
