---
# A group can serve another layout than the profile's: here two replicas of four cards each.
layout: 2xtp4
