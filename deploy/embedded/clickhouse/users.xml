<!-- Inquest rewrites this file at every start. Put changes in users.d/NAME.xml beside it. -->
<clickhouse>
    <profiles>
        <default>
            <fsync_metadata>{{if .Disposable}}0{{else}}1{{end}}</fsync_metadata>
            <!-- Compiling takes 30 ms, which a server that lasts for one command would never get back. -->
            <min_count_to_compile_expression>30</min_count_to_compile_expression>
            <min_count_to_compile_aggregate_expression>30</min_count_to_compile_aggregate_expression>
            <min_count_to_compile_sort_description>30</min_count_to_compile_sort_description>
        </default>
        <start>
            <!-- The engine's own session is the one, so nobody can log in as this user. -->
            <max_sessions_for_user>1</max_sessions_for_user>
        </start>
        <analyst>
            <!-- 2 lets clients choose formats and the like. The grants and constraints do the confining. -->
            <readonly>2</readonly>
            <allow_ddl>0</allow_ddl>
            <optimize_move_to_prewhere_if_final>1</optimize_move_to_prewhere_if_final>
            <max_execution_time>600</max_execution_time>
            <max_memory_usage>4000000000</max_memory_usage>
            <max_memory_usage_for_user>8000000000</max_memory_usage_for_user>
            <cancel_http_readonly_queries_on_client_close>1</cancel_http_readonly_queries_on_client_close>
            <constraints>
                <!-- Zero means no limit, hence each minimum. -->
                <max_execution_time><min>0.001</min><max>600</max></max_execution_time>
                <max_memory_usage><min>1</min><max>4000000000</max></max_memory_usage>
                <max_memory_usage_for_user><readonly/></max_memory_usage_for_user>
                <!-- These name files or hosts, and no grant governs them. -->
                <format_template_row><readonly/></format_template_row>
                <format_template_resultset><readonly/></format_template_resultset>
                <format_schema><readonly/></format_schema>
                <format_schema_source><readonly/></format_schema_source>
                <output_format_schema><readonly/></output_format_schema>
                <format_avro_schema_registry_url><readonly/></format_avro_schema_registry_url>
                <input_format_record_errors_file_path><readonly/></input_format_record_errors_file_path>
            </constraints>
        </analyst>
    </profiles>
    <users>
        <!-- The engine runs start.sql as this user, which therefore cannot have a password. -->
        <default>
            <password/>
            <networks><ip>::/0</ip></networks>
            <profile>start</profile>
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
</clickhouse>
