#!/bin/sh
# One day and one time, so that a list of guesses fails.
named=$(tr A-Z a-z < answer.txt | grep -oE '(mon|tues|wednes|thurs|fri|satur|sun)day|[0-9]+:[0-9]{2}' | sort -u | xargs)
if [ "$named" = "14:30 thursday" ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
