-- What the scripts here compute, for DuckDB. Columns lack their tables' prefixes, and decimals are doubles.

-- q01
select returnflag, linestatus, sum(quantity), sum(extendedprice), sum(extendedprice * (1 - discount)),
  sum(extendedprice * (1 - discount) * (1 + tax)), avg(quantity), avg(extendedprice), avg(discount), count(*)
from lineitem where shipdate <= date '1998-09-02'
group by all order by 1, 2;

-- q02
select s.acctbal, s.name, n.name, partkey, p.mfgr, s.address, s.phone, s.comment
from part p join partsupp ps using (partkey) join supplier s using (suppkey) join nation n using (nationkey)
  join region r using (regionkey)
where p.size = 15 and p.type like '%BRASS' and r.name = 'EUROPE' and ps.supplycost = (
  select min(supplycost)
  from partsupp rival join supplier using (suppkey) join nation using (nationkey) join region using (regionkey)
  where rival.partkey = p.partkey and region.name = 'EUROPE')
order by 1 desc, 3, 2, 4 limit 100;

-- q03
select orderkey, sum(extendedprice * (1 - discount)), orderdate, shippriority
from customer join orders using (custkey) join lineitem using (orderkey)
where mktsegment = 'BUILDING' and orderdate < date '1995-03-15' and shipdate > date '1995-03-15'
group by all order by 2 desc, 3 limit 10;

-- q04
select orderpriority, count(*) from orders o
where orderdate >= date '1993-07-01' and orderdate < date '1993-10-01'
  and exists (select * from lineitem l where l.orderkey = o.orderkey and commitdate < receiptdate)
group by all order by 1;

-- q05
select n.name, sum(extendedprice * (1 - discount))
from customer c join orders using (custkey) join lineitem using (orderkey) join supplier s using (suppkey)
  join nation n on s.nationkey = n.nationkey join region r using (regionkey)
where c.nationkey = s.nationkey and r.name = 'ASIA' and orderdate >= date '1994-01-01' and orderdate < date '1995-01-01'
group by all order by 2 desc;

-- q06
select sum(extendedprice * discount) from lineitem
where shipdate >= date '1994-01-01' and shipdate < date '1995-01-01' and discount between 0.05 and 0.07
  and quantity < 24;

-- q07
select home.name, away.name, year(shipdate), sum(extendedprice * (1 - discount))
from supplier s join lineitem using (suppkey) join orders using (orderkey) join customer c using (custkey)
  join nation home on s.nationkey = home.nationkey join nation away on c.nationkey = away.nationkey
where (home.name = 'FRANCE' and away.name = 'GERMANY' or home.name = 'GERMANY' and away.name = 'FRANCE')
  and shipdate between date '1995-01-01' and date '1996-12-31'
group by all order by 1, 2, 3;

-- q08
select year(orderdate),
  sum(if(home.name = 'BRAZIL', extendedprice * (1 - discount), 0)) / sum(extendedprice * (1 - discount))
from part p join lineitem using (partkey) join supplier s using (suppkey) join orders using (orderkey)
  join customer c using (custkey) join nation away on c.nationkey = away.nationkey join region r using (regionkey)
  join nation home on s.nationkey = home.nationkey
where r.name = 'AMERICA' and orderdate between date '1995-01-01' and date '1996-12-31'
  and p.type = 'ECONOMY ANODIZED STEEL'
group by all order by 1;

-- q09
select n.name, year(orderdate), sum(extendedprice * (1 - discount) - supplycost * quantity)
from part p join lineitem using (partkey) join partsupp using (partkey, suppkey) join supplier using (suppkey)
  join orders using (orderkey) join nation n using (nationkey)
where p.name like '%green%'
group by all order by 1, 2 desc;

-- q10
select custkey, sum(extendedprice * (1 - discount)), c.name, acctbal, n.name, address, phone, c.comment
from customer c join orders using (custkey) join lineitem using (orderkey) join nation n using (nationkey)
where orderdate >= date '1993-10-01' and orderdate < date '1994-01-01' and returnflag = 'R'
group by all order by 2 desc limit 20;

-- q11
with stock as (
  select partkey, supplycost * availqty as value
  from partsupp join supplier using (suppkey) join nation n using (nationkey) where n.name = 'GERMANY')
select partkey, sum(value) from stock
group by all having sum(value) > (select sum(value) from stock) / (select count(*) from supplier)
order by 2 desc, 1;

-- q12
select shipmode, count_if(orderpriority in ('1-URGENT', '2-HIGH')), count_if(orderpriority not in ('1-URGENT', '2-HIGH'))
from orders join lineitem using (orderkey)
where shipmode in ('MAIL', 'SHIP') and commitdate < receiptdate and shipdate < commitdate
  and receiptdate >= date '1994-01-01' and receiptdate < date '1995-01-01'
group by all order by 1;

-- q13
select placed, count(*) from (
  select count(orderkey) as placed
  from customer c left join orders o on c.custkey = o.custkey and o.comment not like '%special%requests%'
  group by c.custkey)
group by all order by 2 desc, 1 desc;

-- q14
select 100 * sum(if(p.type like 'PROMO%', extendedprice * (1 - discount), 0)) / sum(extendedprice * (1 - discount))
from lineitem join part p using (partkey)
where shipdate >= date '1995-09-01' and shipdate < date '1995-10-01';

-- q15
with totals as materialized (
  select suppkey, sum(extendedprice * (1 - discount)) as revenue from lineitem
  where shipdate >= date '1996-01-01' and shipdate < date '1996-04-01' group by all)
select suppkey, name, address, phone, revenue from supplier join totals using (suppkey)
where revenue = (select max(revenue) from totals)
order by 1;

-- q16
select brand, type, size, count(distinct suppkey) from partsupp join part using (partkey)
where brand != 'Brand#45' and type not like 'MEDIUM POLISHED%' and size in (49, 14, 23, 45, 19, 3, 36, 9)
  and suppkey not in (select suppkey from supplier where comment like '%Customer%Complaints%')
group by all order by 4 desc, 1, 2, 3;

-- q17
select sum(extendedprice) / 7 from lineitem join part p using (partkey)
where brand = 'Brand#23' and container = 'MED BOX'
  and quantity < (select 0.2 * avg(quantity) from lineitem other where other.partkey = p.partkey);

-- q18
select custkey, name, orderkey, orderdate, totalprice, sum(quantity)
from customer join orders using (custkey) join lineitem using (orderkey)
where orderkey in (select orderkey from lineitem group by all having sum(quantity) > 300)
group by all order by 5 desc, 4 limit 100;

-- q19
select sum(extendedprice * (1 - discount)) from lineitem join part using (partkey)
where shipmode in ('AIR', 'AIR REG') and shipinstruct = 'DELIVER IN PERSON' and (
  brand = 'Brand#12' and container in ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
    and quantity between 1 and 11 and size between 1 and 5
  or brand = 'Brand#23' and container in ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
    and quantity between 10 and 20 and size between 1 and 10
  or brand = 'Brand#34' and container in ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')
    and quantity between 20 and 30 and size between 1 and 15);

-- q20
select s.name, address from supplier s join nation n using (nationkey)
where n.name = 'CANADA' and suppkey in (
  select suppkey from partsupp ps
  where partkey in (select partkey from part where name like 'forest%') and availqty > (
    select 0.5 * sum(quantity) from lineitem l
    where l.partkey = ps.partkey and l.suppkey = ps.suppkey
      and shipdate >= date '1994-01-01' and shipdate < date '1995-01-01'))
order by 1;

-- q21
select s.name, count(*)
from supplier s join lineitem l using (suppkey) join orders using (orderkey) join nation n using (nationkey)
where orderstatus = 'F' and l.receiptdate > l.commitdate and n.name = 'SAUDI ARABIA'
  and exists (select * from lineitem other where other.orderkey = l.orderkey and other.suppkey != l.suppkey)
  and not exists (
    select * from lineitem other
    where other.orderkey = l.orderkey and other.suppkey != l.suppkey and other.receiptdate > other.commitdate)
group by all order by 2 desc, 1 limit 100;

-- q22
with chosen as (
  select custkey, acctbal, left(phone, 2) as code from customer
  where left(phone, 2) in ('13', '31', '23', '29', '30', '18', '17'))
select code, count(*), sum(acctbal) from chosen c
where acctbal > (select avg(acctbal) from chosen where acctbal > 0)
  and not exists (select * from orders o where o.custkey = c.custkey)
group by all order by 1;
