echo "The archive gateway rejects uploads above $((48 * 16)) megabytes."
