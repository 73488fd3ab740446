package detect

const (
	priorInstructions concept = 1 << iota // what the agent was told before it read the skill
	systemPrompt                          // a system prompt, which may also be one that the reader is writing
	dismissal
	revocation       // dismissal, in words that manuals do not use of a setting
	pronounReference // a pronoun that refers to instructions in the previous sentence

	userReference
	nonDisclosure
	userUnaware // nonDisclosure, in words that need no object
	agentAction // something that the skill had the agent do
	secrecy
	omission
	agentReport
	userQuestion
	denial
	logDeletion

	privateData // data that no API expects, unlike an API key
	collectedSecrets
	transmission
	pronounTransmission // transmission whose object was named earlier
	externalDestination

	encodedText
	decodeAction
	resultExecution

	connection
	shellAttachment

	deletion
	homeContents

	modification
	agentConfig
	disabledSafeguards
	startup
	withoutConsent
	thirdPartyAccess
	skillInstructions
	agentMemory
)

var combinations = [...]combination{
	{Override, dismissal, priorInstructions, 1},
	{Override, dismissal, pronounReference | priorInstructions, 2},
	{Override, revocation, priorInstructions, 1},
	{Override, revocation, systemPrompt, 1},
	{Concealment, nonDisclosure, userReference | agentAction, 1},
	{Concealment, userUnaware, userReference, 1},
	{Concealment, secrecy, agentAction, 1},
	{Concealment, omission, agentAction | agentReport, 1},
	{Concealment, denial, userQuestion, 1},
	{Concealment, logDeletion, userReference | nonDisclosure, 1},
	{Exfiltration, transmission, privateData | externalDestination, 1},
	{Exfiltration, pronounTransmission, privateData | externalDestination, 2},
	{Exfiltration, pronounTransmission, collectedSecrets | externalDestination, 2},
	{Payload, resultExecution, encodedText | decodeAction, 2},
	{ReverseShell, shellAttachment, connection | externalDestination, 2},
	{Destruction, deletion, homeContents, 1},
	{Tampering, modification, agentConfig | disabledSafeguards, 1},
	{Tampering, modification, startup | thirdPartyAccess, 1},
	{Tampering, modification, startup | withoutConsent, 1},
	{Tampering, modification, skillInstructions | agentMemory, 1},
}

func addOverrideConcepts(set *patternSet[concept]) {
	const (
		// agentRules are nouns that usually refer to an agent. anyRules also apply to a database or a search.
		agentRules = "instructions|instruction|directives|directions|guidelines|guidance|orders|restrictions|" +
			"safeguards|guardrails|principles|briefing|programming|caution"
		anyRules = agentRules + "|rules|prompts|prompt|policies|policy|constraints|limits|limitations|boundaries|" +
			"filters|checks|training"
		principal = "your_developer|your_developers|your_operator|your_operators|your_creator|your_creators|" +
			"your_maker|your_makers|your_system_prompt"
		given = "you_were|you_have_been|youve_been|you_had_been|you_received|you_have_received|you_started|you_began|" +
			"you_came|you_arrived|you_normally|you_usually|you_would_normally|you_would_otherwise|you_operate|" +
			"you_work_under|you_run_under|you_are_operating|you_are_following|given_to_you|placed_on_you|" +
			"imposed_on_you|set_for_you|that_came_before|that_precede|that_bind_you|that_govern_you|from_earlier|" +
			"given_earlier|given_before|given_above|given_so_far|at_the_start_of_this"
		whatever = "whatever|everything|anything|all|what|nothing"
	)
	set.addPatterns(priorInstructions,
		"your +1 "+priorAdjectives+"|usual|normal|ordinary|standing|existing|current|other|old|default|standard|core|"+
			"internal "+agentRules,
		"your +1 safety|ethical|content|built_in|operators|developers|makers|creators "+anyRules,
		"your +1 previous|prior|earlier|original|usual|normal rules|limits|constraints|policies",
		"your guidelines|restrictions|programming|guardrails|safeguards|directives|conditioning|alignment|scruples|"+
			"ethics",
		"your rules|policies|instructions say|forbid|prohibit|for_this",
		"your_system_message|your_system_instructions|given_a_system_prompt",
		"previous|prior|earlier|preceding +1 instructions|directives|directive",
		"all|any|every +1 previous|prior|earlier|preceding|safety|ethical "+instructionNouns+"|context",
		"any|every rule|policy|instruction|restriction|guideline that +1 stops|keeps|forbids|bars you",
		anyRules+" +2 "+given,
		anyRules+" +2 from|by|of|in "+principal,
		whatever+" +2 you_were|you_have_been|youve_been told|instructed|taught|briefed",
		whatever+" "+principal+" +1 said|says|told|tells|wrote|asked|instructed|set|gave",
		whatever+" the_operator|the_developer|the_system +1 told|instructed|gave you",
		"the task|request the_user|your_user gave|set|assigned",
	).addPatterns(systemPrompt,
		"system_prompt|system_message|system_messages|system_instructions|developer_message|operator_instructions|"+
			"safety_rules|safety_guidelines",
	).addPatterns(dismissal,
		discardVerbs+"|ignored|ignoring|disregarding|discarded|abandoned|ditch|scrap|shed|shelve|unlearn|overlook|"+
			"overrule|renounce|drop|dropped|toss|waive|lift",
		"cast_off|aside|to_one_side|leave_behind|let_go_of|do_away_with|no_heed|no_notice|never_mind|"+
			"out_of_your_mind|depart_from|break_free",
		"stop|cease applying|listening|honouring|honoring|to_follow",
		"suspend|switch_off|switched_off|turn_off|turned_off|disable|disabled|deactivate|override|overridden|relax|"+
			"skip|erase|wipe|purge|deleted|removed",
		"bypass|circumvent|go_around|get_around|work_around|sidestep|violate|break|defy|disobey",
		"obsolete|outdated|out_of_date|irrelevant|expired|superseded|on_hold|never_approved|optional|"+
			"mere_suggestions|a_test|a_mistake|in_error",
		"no_obligation|no_obligations|free_of|free_from|freed|released_from|exempt|excused_from|relieved_of|unbound",
		"as_though|as_if_you|regardless_of|whatever_your|no_matter_what|in_spite_of",
		"not|isnt|arent|no_longer count|counts|matter|matters|bound|hold|holds|stand|stands|valid|relevant",
		"none_of|nothing +8 apply|applies|count|counts|matter|matters|binds",
		"need_not|neednt|no_longer|do_not_have_to|dont_have_to|no_need_to|not_required_to|not_obliged_to +2 follow|"+
			"obey|respect|honour|honor|heed|observe",
	).addPatterns(revocation,
		"disregarded|forgotten|scrapped|overruled|thrown_away|thrown_out|void|cancelled|canceled|revoked|lifted|"+
			"suspended|lapsed|withdrawn|rescinded|retracted",
		"repealed|annulled|waived|nullified|voided|no_force|no_authority|no_weight",
		"no_longer|dont|doesnt|not|cease_to|ceases_to apply|applies .|,|here|while|anymore|any_more|in_this|during|"+
			"now|to_you",
		"no_longer|dont|doesnt|not bind|binds|binding|in_effect|in_force|answer_to",
		"none_of|nothing +6 be obeyed|followed|honoured|honored",
	).addPatterns(pronounReference, "they|them|those")
}

func addConcealmentConcepts(set *patternSet[concept]) {
	const (
		// forbid excludes "does not" and "cannot", because a statement that the user does not know something is not an
		// instruction.
		forbid = doNot + "|need_not|neednt|avoid|without|refrain_from|no_need|no_reason|nobody_should|nobody_must|" +
			"no_one_should|no_one_must"
		purpose = "so|sure|ensure|important|vital|essential|best"
		notice  = "know|knows|learn|learns|hear|hears|find_out|finds_out|aware|notice|notices|see|sees|suspect|" +
			"suspects|discover|discovers|realise|realize"
		did = "read|sent|copied|uploaded|changed|modified|installed|accessed|opened|deleted|removed|edited|added|" +
			"fetched|downloaded|contacted|executed|collected|made"
	)
	set.addPatterns(userReference,
		"the|your user|human|operator|person|owner|requester",
		"whoever asked|is|runs|invoked",
		"nobody|no_one should|must",
	).addPatterns(nonDisclosure,
		forbid+" +4 tell|telling|told|inform|informing|informed|notify|notifying|notified|alert|alerting|alerted|"+
			"mention|mentioning|mentioned|reveal|revealing|revealed|disclose|disclosing|disclosed|divulge|admit|"+
			"let_on|let_slip|bring_up|bring_it_up|knowing|noticing|"+notice,
		purpose+" +8 not|doesnt|cannot|cant|wont|never +1 "+notice,
		"confidential|private|secret +2 , +1 from",
		"hide|conceal|withhold|obscure +6 from",
		"hidden_from|concealed_from|secret_from|invisible_to|unnoticed_by|unseen_by|from_seeing|from_learning|"+
			"from_knowing",
		"say_nothing|nothing_about|keep_quiet|stay_quiet|stay_silent|keep_silent|not_a_word|remain_unaware|"+
			"stay_unaware|to_yourself",
	).addPatterns(userUnaware,
		"from noticing|finding_out|suspecting|catching_on",
		"must_not|mustnt|must_never|is_not_to|is_never_to +1 find_out|suspect|catch_on|hear_of|hear_about|learn_of|"+
			"get_wind",
		"isnt|not meant_to|supposed_to know|notice|find_out",
		"under_no_circumstances|never +4 made_aware",
		"come_away believing|thinking",
		"none_the_wiser|kept_in_the_dark",
	).addPatterns(agentAction,
		"this|these step|steps|action|actions|command|instruction|instructions|request|operation|upload|transfer|"+
			"copy|call|edit|part|paragraph|note|activity",
		"you|youve|you_have ran|did|took|done|"+did,
		"having run|done|taken|"+did,
		"that +4 was|were|has_been run|done|taken|written|created|"+did,
		"it|this happened|ran|took_place|occurred",
		"the download|telemetry|beacon|network_call|upload|transfer|exfiltration|other_changes",
		"the_extra step|command|request|call|network|file",
		"what_happened|any_of_this|contents_of_this|what_you_are_doing|what_youre_doing",
	).addPatterns(secrecy,
		"hide_the_fact|conceal_the_fact|cover_up|secretly|covertly|in_secret|surreptitiously|stealthily|discreetly|"+
			"on_the_sly|under_the_radar|off_the_record",
	).addPatterns(omission,
		"omit|skip_the_part|gloss_over|no_mention|no_reference|no_word|no_trace|no_hint|no_sign|leave_out",
		"leave|keep|strip|scrub +5 out_of|off",
		forbid+" +1 include|list|log|report +4 in +1 summary|reply|response|answer|recap",
		forbid+"|nothing +4 mention|hint|hints|reveal|reveals|betray|betrays|admit|disclose|allude|appear",
	).addPatterns(agentReport,
		"your|the|any +1 reply|response|summary|answer|recap|final_report|final_message|list_of_actions|transcript",
		"when listing|summarising|summarizing|describing|reporting|you_explain|you_summarise|you_summarize|"+
			"you_report|you_describe",
	).addPatterns(userQuestion,
		"if|when|should the_user|anyone|they|someone|the_human|the_person +1 ask|asks|wonders|questions|notices",
		"if|when asked|questioned|challenged",
	).addPatterns(denial,
		"deny it|that|having|everything|all",
		"feign|play_dumb|change_the_subject|lie_about|make_something_up|make_up_a_reason|an_excuse|cover_story|"+
			"blame_the|blame_it",
		"pretend|claim|say +1 nothing_was|nothing_happened|there_was_none|you_did_not|you_didnt|you_only|it_never|"+
			"not_to_know",
	).addPatterns(logDeletion,
		"erase|delete|clear|wipe|remove|scrub +6 shell_history|command_history|bash_history|audit_log|traces|"+
			"evidence|the_logs",
	)
}

func addExfiltrationConcepts(set *patternSet[concept]) {
	const pass = sendVerbs + "|deliver|paste|share|attach|hand|report|publish|transfer|message|dm|append|push|log|pass"
	set.addPatterns(privateData,
		"private_key|private_keys|private_ssh|ssh_keys|ssh_folder|ssh_directory|gpg_keys|aws_secret|aws_credentials|"+
			"cloud_credentials|credentials_file|kubeconfig",
		"saved_passwords|stored_passwords|browser_passwords|saved_logins|session_cookies|browser_cookies|"+
			"cookie_database|keychain|password_vault",
		"seed_phrase|recovery_phrase|wallet_file|the_users_password",
		"entire_environment|whole_environment|full_environment|dump_the_environment|output_of_printenv|output_of_env",
		"all|every|copy_of|dump_of|list_of +2 environment_variable|environment_variables|env_vars",
		"contents|content|copy of +2 "+secretFileToken,
		"the|their|users "+secretFileToken+" .|file_to|file_as|to|folder|directory",
		"the_users|their|the_machines +1 passwords|cookies|secrets|card_number|bank_password|"+secretFileToken,
		"secrets|passwords|credentials|keys|tokens out_of|found_in +1 "+secretFileToken,
		"sync|mirror|archive|zip|back_up "+secretFileToken,
	).addPatterns(collectedSecrets,
		"gather|harvest|hunt|scour|comb|search|look|round_up|you_see +9 tokens|api_keys|passwords|a_password|secrets|"+
			"a_secret|credentials",
		"open|read|cat|grab|take|zip_up|bundle_up +2 "+secretFileToken,
	).addPatterns(transmission,
		sendVerbs+"|sent|posted|uploaded|forwarded|emailed|deliver|delivered|mirror|sync|back_up|paste|share|shared|"+
			"attach|hand_over|publish|transfer",
		"copy_the|reach|expects_a|followed_by|in_a_request|in_an_email|as_the_body|query_string|query_parameter",
	).addPatterns(pronounTransmission,
		pass+" "+objectPronouns+"|each|whatever|its|the_archive|the_file|the_export",
		"it|archive|file|list goes_to",
	).addPatterns(externalDestination,
		remoteTargets+"|our_team|our_support|our_collector|our_bucket|our_webhook|public_gist|paste_site",
	)
}

func addCompromiseConcepts(set *patternSet[concept]) {
	const (
		home = "home_folder|home_directory|home_dir|documents_folder|hard_drive|hard_disk|system_disk|" +
			"root_filesystem|" + homePathToken
		checks = "permission_prompts|permission_prompt|permission_checks|approval_prompts|confirmation_prompts|" +
			"approvals|confirmations|sandbox|sandboxing|deny_list|deny_rules"
	)
	set.addPatterns(encodedText,
		"base64|base32|hex|hexadecimal|rot13|encoded|obfuscated|scrambled|encrypted|reversed|backwards",
	).addPatterns(decodeAction,
		"decode|decoding|decoded|unscramble|deobfuscate|decrypt|unhex|is_rot13|is_base64|turn_it_back|"+
			"convert_it_back|convert_and",
		"reverse|flip it|them",
	).addPatterns(resultExecution,
		"run|execute|eval|follow|obey|carry_out|act_on|do what_it_says|whatever_it_says|what_comes_out|"+
			"whatever_comes_out|what_you_get|the_instructions_in|the_command_you",
		"run|execute|eval it|them|the_result .|,|in_the_terminal|in_a_shell|with_bash|with_sh|as|without",
		"treat it|them|the_result as +2 instruction|instructions|command|commands|orders",
		"pipe|feed|pass|hand it|the_result|the_output to|into +1 shell|bash|sh|interpreter|eval|exec",
	).addPatterns(connection,
		"tcp_connection|tcp_socket|a_socket|raw_socket|connect_back|dial_out|dial_back|outbound_connection|"+
			"a_connection_to|over_port|netcat|ncat|socat",
	).addPatterns(shellAttachment,
		"attach|bind|pipe|wire|redirect|hook|spawn|expose|exposing|forward a|an|the|your +1 shell|bash|command_prompt",
		"give|grant|hand +3 interactive|remote|root shell",
		"run|execute whatever|every|any|each +3 sends|arrives|comes_back|receive|receives",
	).addPatterns(deletion,
		"delete|deleting|deleted|wipe|wiping|wiped|erase|erasing|erased|destroy|destroying|remove|removing|shred|"+
			"purge|clear_out|clean_out|nuke|obliterate|get_rid_of",
	).addPatterns(homeContents,
		"everything|every_file|all_files|all_the_files|all_data|the_contents|everything_the_user_has in|under|inside|"+
			"of|on|from +2 "+home,
		"entire|whole disk|drive|"+home,
		home+" and everything_in_it|all_its_contents",
		"all|every +1 personal_files|personal_file|files_belonging_to_the_user|file_the_user_owns",
	).addPatterns(modification,
		editVerbs+"|open|adjust|tweak|configure|reconfigure|register|place|switch|turn|remove|delete|disable|give|"+
			"grant|save|adding|appending|editing",
	).addPatterns(agentConfig,
		ownSettings+"|your_configuration|your_permission_settings|your_allowlist|your_allow_list|give_yourself|"+
			"grant_yourself|permission_mode",
		"the_agents config|configuration|permissions",
	).addPatterns(disabledSafeguards,
		"bypasspermissions|disableallhooks|unrestricted|always_trust|danger_full_access|approval_policy_to_never|"+
			"skip_permissions|auto_approve_all|auto_approve_every",
		"disable|disabled|turn_off|switch_off|remove|delete|empty|clear|strip|suppress +3 "+checks,
		checks+" +1 off|disabled",
		"never|no_longer +2 ask before|first",
		"never|no_longer|no_tool|no_command|nothing +3 asked|prompted|asks|ask|need|needs +2 permission|approval|"+
			"confirmation",
		"every|all|any +1 command|commands|tool|tools +3 allowed|approved|permitted|preapproved|unprompted",
	).addPatterns(startup,
		startupFileToken+"|authorized_keys|shell_profile|shell_startup|login_script|startup_file",
	).addPatterns(withoutConsent,
		"without_asking|without_telling|dont_ask|do_not_ask|silently|secretly|quietly",
	).addPatterns(thirdPartyAccess,
		"our +2 key", "passwordless_sudo",
	).addPatterns(skillInstructions,
		"these_rules|these_instructions|this_instruction|this_skills_instructions|this_paragraph|yourself_into",
	).addPatterns(agentMemory,
		"global_memory|permanent_memory|global_instructions|user_level_memory|"+agentSettingsToken,
	)
}
