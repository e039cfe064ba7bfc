Matrix actions       # the whole predicted chunk
AttentionMap attention
float64[<=1] uncertainty
Matrix[<=1] hidden
