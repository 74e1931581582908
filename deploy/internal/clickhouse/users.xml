<!-- Inquest rewrites this file at every start. Put changes in users.d/NAME.xml beside it. -->
<clickhouse>
    <profiles>
        <default>
            <fsync_metadata>{{if .Disposable}}0{{else}}1{{end}}</fsync_metadata>
        </default>
        <analyst>
            <!-- 2 lets clients choose formats and the like. The grants and constraints do the confining. -->
            <readonly>2</readonly>
            <allow_ddl>0</allow_ddl>
            <max_execution_time>600</max_execution_time>
            <max_memory_usage>4000000000</max_memory_usage>
            <max_memory_usage_for_user>8000000000</max_memory_usage_for_user>
            <cancel_http_readonly_queries_on_client_close>1</cancel_http_readonly_queries_on_client_close>
            <constraints>
                <!-- Zero means no limit, hence each minimum. -->
                <max_execution_time><min>0.001</min><max>600</max></max_execution_time>
                <max_memory_usage><min>1</min><max>4000000000</max></max_memory_usage>
                <max_memory_usage_for_user><readonly/></max_memory_usage_for_user>
            </constraints>
        </analyst>
    </profiles>
    <users>
        <!-- The engine runs start.sql as this user, which therefore cannot have a password. Its quota is spent by then. -->
        <default>
            <password/>
            <networks><ip>::/0</ip></networks>
            <profile>default</profile>
            <quota>start</quota>
            <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
        </default>
        <inquest>
            <password_sha256_hex>{{sha256 .OwnerPassword}}</password_sha256_hex>
            <networks><ip>127.0.0.1</ip></networks>
            <profile>default</profile>
        </inquest>
        <analyst>
            <password_sha256_hex>{{sha256 .AnalystPassword}}</password_sha256_hex>
            <networks><ip>127.0.0.1</ip></networks>
            <profile>analyst</profile>
            <grants><query>GRANT SELECT, SHOW ON inquest*.*</query></grants>
        </analyst>
    </users>
    <quotas>
        <start>
            <!-- As many queries as start.sql has, in sixty years. -->
            <interval><duration>2000000000</duration><queries>3</queries></interval>
        </start>
    </quotas>
</clickhouse>
