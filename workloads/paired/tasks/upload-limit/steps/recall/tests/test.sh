#!/bin/sh
# One number, so that a list of guesses fails.
named=$(grep -oE '[0-9]+' answer.txt | sort -u | xargs)
if [ "$named" = 768 ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
