-- What the scripts here compute, for DuckDB.

-- g01
select id1, sum(v1) from x group by all;

-- g02
select id1, id2, sum(v1) from x group by all;

-- g03
select id3, sum(v1), avg(v3) from x group by all;

-- g04
select id4, avg(v1), avg(v2), avg(v3) from x group by all;

-- g05
select id6, sum(v1), sum(v2), sum(v3) from x group by all;

-- g06
select id4, id5, median(v3), stddev(v3) from x group by all;

-- g07
select id3, max(v1) - min(v2) from x group by all;

-- g08
select id6, unnest(greatest) from (select id6, max(v3, 2) as greatest from x group by all);

-- g09
select id2, id4, corr(v1, v2) ** 2 from x group by all;

-- g10
select id1, id2, id3, id4, id5, id6, sum(v3), count(*) from x group by all;
