---
# A group can serve another layout than the profile's: here two replicas of four cards each. `-e layout=tp8` still wins.
layout: 2xtp4
