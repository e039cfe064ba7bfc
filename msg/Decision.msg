Matrix actions       # the whole predicted chunk
AttentionMap[<=1] attention   # none from a server that sends none
float64[<=1] uncertainty
Matrix[<=1] hidden
