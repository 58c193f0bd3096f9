<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="quotasim sweep" tests="1" skipped="0" failures="1" errors="0">
    <testsuite name="Save interval" tests="1" skipped="0" errors="0" failures="1">
        <testcase name="drop_rate &lt; 0.1%" classname="Save interval">
            <failure message="measured: holds at 14 of 24 points"/>
            <system-out>measured: holds at 14 of 24 points</system-out>
        </testcase>
    </testsuite>
</testsuites>
