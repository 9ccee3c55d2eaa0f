<?xml version="1.0" encoding="utf-8"?>
<testsuites name="PowerContext" tests="5" failures="1" errors="1" skipped="0">
<testsuite name="sqlite" tests="5" failures="1" errors="1" skipped="0">
<testcase classname="sqlite" name="accepted" time="4.873">
<system-out>1 of 1 questions passed.</system-out>
</testcase>
<testcase classname="sqlite" name="error" time="4.821">
<error type="error" message="Step &#39;s2&#39; failed: An error occurred at stage &#39;turn&#39;: command exited with code 7 output: cracked">collection_completed: Step &#39;s2&#39; failed: An error occurred at stage &#39;turn&#39;: command exited with code 7
output:
cracked
</error>
</testcase>
<testcase classname="sqlite" name="judged" time="6.464">
<system-out>Memory was stored as expected.</system-out>
</testcase>
<testcase classname="sqlite" name="rejected" time="4.794">
<failure type="rejected" message="&#34;Redis&#34; for &#39;s2&#39; was not retrieved. The context was empty.">expected_context_prepared: Session &#39;s2&#39; got an empty context, without &#34;Redis&#34;.
</failure>
</testcase>
<testcase classname="sqlite" name="task" time="1.564">
<system-out>1 of 1 questions passed.</system-out>
</testcase>
</testsuite>
</testsuites>

<!-- stamp {"inputs": {"results": "c8596f59665c2244bd15", "templates": "a29de25aa814ea4dae46"}, "notes": {}, "seal": "b72061fc6d10038c26b64ad20661d37ab2becf85f84d64597c8afe0d361a5131"} -->
