#!/bin/sh
# Adds the one job that patrols every campaign. Arguments go on to `openclaw cron add`.
exec openclaw cron add --name powercontext-patrol --declaration-key powercontext-patrol --every 10m \
  --session isolated --no-deliver --timeout-seconds 1800 \
  --message "Patrol the PowerContext campaigns once, as the powercontext-patrol skill describes." "$@"
