library(testthat)
library(ceitea)

test_check("ceitea")
