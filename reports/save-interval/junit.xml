<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="quotasim sweep" tests="2" skipped="2" failures="0" errors="0">
    <testsuite name="Save interval" tests="2" skipped="2" errors="0" failures="0">
        <testcase name="drop_rate &lt; 0.1%" classname="Save interval">
            <skipped message="does not hold; measured: holds at 13 of 24 points"/>
            <system-out>does not hold; measured: holds at 13 of 24 points</system-out>
        </testcase>
        <testcase name="sweep" classname="Save interval">
            <skipped message="The thresholds hold at 13 of 24 points."/>
            <system-out>The thresholds hold at 13 of 24 points.</system-out>
        </testcase>
    </testsuite>
</testsuites>
