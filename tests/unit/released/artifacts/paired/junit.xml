<?xml version="1.0" encoding="utf-8"?>
<testsuites name="PowerContext" tests="2" failures="0" errors="0" skipped="0">
<testsuite name="sqlite" tests="2" failures="0" errors="0" skipped="0">
<testcase classname="sqlite" name="release-window.off" time="2.022">
<system-out>With PowerContext off, the verifier gave step &#39;recall&#39; a reward of 0.</system-out>
</testcase>
<testcase classname="sqlite" name="release-window.on" time="7.833">
<system-out>With PowerContext on, the verifier gave step &#39;recall&#39; a reward of 1.</system-out>
</testcase>
</testsuite>
</testsuites>

<!-- stamp {"inputs": {"results": "7f717d61e42707050c777f69c511cc960cc190ea5a623135391c210fd86374cc", "templates": "a29de25aa814ea4dae46"}, "notes": {}, "seal": "7a9579f67f5ee88adcfebf8cf13f86296dba9a4e2f0aef881f3d5cb1671593d0"} -->
