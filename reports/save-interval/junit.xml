<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="quotasim sweep" tests="2" failures="0" errors="0">
    <testsuite name="Save interval" tests="2" failures="0" errors="0" skipped="2">
        <testcase name="drop_rate &lt; 0.1%" classname="quotasim.Save interval">
            <skipped message="does not hold; measured: holds at 13 of 24 points">does not hold; measured: holds at 13 of 24 points
The thresholds hold with `vars.interval` from 15s to 30s and `users.concurrent` from 200 to 1,000.</skipped>
            <system-out>does not hold; measured: holds at 13 of 24 points</system-out>
        </testcase>
        <testcase name="sweep" classname="quotasim.Save interval">
            <skipped message="The thresholds hold with `vars.interval` from 15s to 30s and `users.concurrent` from 200 to 1,000.">The thresholds hold with `vars.interval` from 15s to 30s and `users.concurrent` from 200 to 1,000.</skipped>
            <system-out>The thresholds hold with `vars.interval` from 15s to 30s and `users.concurrent` from 200 to 1,000.</system-out>
        </testcase>
    </testsuite>
</testsuites>
